# shellcheck shell=bash
prepare 0 env install 2.7.1,2.10.0
record upgrade --from 2.7.1 --to 2.10.0
forget_results
record upgrade --from 2.7.1 --to 2.10.0 --no-catalogue pairs.py unwind.py two_failures.py printed.py
forget_results
record upgrade --from 2.7.1 --to 2.10.0 --group regressions pairs.py --json out.json --junit out.xml
record_files out.json out.xml
