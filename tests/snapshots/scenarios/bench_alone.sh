# shellcheck shell=bash
prepare 0 env install 2.9.1
record bench step.py --torch 2.9.1 --json out.json
record_files out.json
record history step.py
