# shellcheck shell=bash
unset TORCHREPRO_PYTHON
record doctor --cpu --json out.json
record_files out.json
TORCHREPRO_CXX=no-such-compiler record doctor --cpu
