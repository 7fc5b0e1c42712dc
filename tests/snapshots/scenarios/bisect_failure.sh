# shellcheck shell=bash
record bisect pairs.py --good 2.7.1 --bad 2.10.0 --torch conda:all --no-prefetch --json out.json
record_files out.json .torchrepro/bisections/1.md
cmp out.json .torchrepro/bisections/1.json
