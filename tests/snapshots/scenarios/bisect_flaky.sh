# shellcheck shell=bash
prepare 0 env install 2.8.0,2.9.0
record bisect flaky.py --good 2.8.0 --bad 2.9.0 --torch 2.8.0,2.9.0 --confidence 0.9 --json out.json
record_files out.json
