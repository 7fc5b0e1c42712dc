# shellcheck shell=bash
prepare 0 env install 2.9.1
record run cases/build --torch 2.9.1 --variant broken

# The fake compiler reads no header and no library, but the harness looks for them.
torch=$(echo ../cache/envs/conda-2.9.1/lib/*/site-packages/torch)
mkdir -p "$torch/lib" "$torch/include/ATen" ../install/include/gtest
touch "$torch/lib/libtorch_cpu.so" "$torch/include/ATen/ATen.h" ../install/include/gtest/gtest.h
forget_results
record run cases/build --torch 2.9.1 --variant broken
record run cases/build --torch 2.9.1 --variant undocumented --junit -
