# shellcheck shell=bash
prepare 0 env install 2.9.1
record run deep_unwind --torch 2.9.1 --variant broken --repeat 2
record run flaky.py --torch 2.9.1 --repeat 4 --json out.json --junit out.xml
record_files out.json out.xml
record show flaky.py
