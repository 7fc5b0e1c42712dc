# shellcheck shell=bash
prepare 0 env install 2.8.0,2.9.0
record bisect step.py --good 2.8.0 --bad 2.9.0 --torch 2.8.0,2.9.0 --measure time --repeat 1 \
  --json out.json --report report.md
record_files out.json report.md
