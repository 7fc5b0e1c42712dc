# shellcheck shell=bash
prepare 0 env install 2.8.0,2.9.1,2.10.0
record bisect deep_unwind --good 2.10.0 --bad 2.8.0 --torch 2.8.0,2.9.1,2.10.0 --repeat 1 --report -
record bisect two_failures.py --good 2.8.0 --bad 2.10.0 --torch 2.8.0,2.9.1,2.10.0 --repeat 1
record bisect unwind.py --good 2.8.0 --bad 2.9.1 --torch 2.8.0,2.9.1 --repeat 1 --json -
