# shellcheck shell=bash
prepare 0 env install 2.9.1
record run cases/verdicts --torch 2.9.1 --json out.json --junit out.xml
record_files out.json out.xml
for variant in passed reproduced skipped regressed not_reproduced different wrong unknown; do
  record show cases/verdicts --variant "$variant"
done
record run cases/verdicts --torch 2.9.1 --variant regressed --fresh
record run cases/verdicts --torch 2.9.1 --variant skipped
record run deep_unwind --torch 2.9.1 --variant fixed --require-checks
record run deep_unwind --torch conda:2.5.0 --variant fixed
record run deep_unwind --torch 2.9.1 --variant fixed --env MODE=quick --junit -
