# shellcheck shell=bash
prepare 0 env install 2.8.0,2.9.1
record run pairs.py --torch 2.9.1 --json out.json --junit out.xml
record_files out.json out.xml
record show pairs.py
record run recorded.py --torch ../cache/envs/conda-2.8.0 --ranks 2 --json -
record run --torch 2.9.1 -- python printed.py
record run --torch 2.9.1 --json out.json -- sh -c 'python pairs.py; exit 5'
record_files out.json
record run --torch 2.9.1 -- sh -c 'echo no data >&2; exit 4'
record run --torch 2.9.1 -- no-such-tool
