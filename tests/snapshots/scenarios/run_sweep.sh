# shellcheck shell=bash
prepare 0 env install 2.7.1,2.9.1,2.10.0
record run two_failures.py --torch 2.7.1,2.9.1,2.10.0 --json out.json
record_files out.json
forget_results
record run pairs.py unwind.py --torch 2.7.1,2.9.1,2.10.0
