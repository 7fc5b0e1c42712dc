# shellcheck shell=bash
prepare 0 env install 2.7.1,2.8.0
ends=(--good 2.7.1 --bad 2.8.0 --torch '2.7.1,2.8.0' --repeat 1)
record bisect recorded.py "${ends[@]}" --json out.json --report report.md
record_files out.json report.md
record bisect printed.py "${ends[@]}"
record bisect recorded.py "${ends[@]}" --rtol 0.9
