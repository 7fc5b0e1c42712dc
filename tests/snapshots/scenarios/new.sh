# shellcheck shell=bash
record new mine/python_example --ranks 1,2 --timeout 60 --with einops==0.8.1
record_files mine/python_example/*
record new mine/cpp_example --cpp
record_files mine/cpp_example/*
record new mine/cpp_example
record new mine/other --from missing.py
record new mine/other --fill
