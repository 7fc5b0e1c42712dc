# shellcheck shell=bash
# An empty library hides the real driver on a machine that has one.
mkdir no-driver
touch no-driver/libcuda.so.1
export LD_LIBRARY_PATH=$PWD/no-driver

record run strict_pairs --gpus 1 --torch 2.9.1
record run strict_pairs --gpus 1 --torch 2.9.1 --variant fixed --require-gpus
record resources
