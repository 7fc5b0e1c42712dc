# shellcheck shell=bash
prepare 0 env install 2.9.1
prepare 1 run cases/verdicts --torch 2.9.1 --variant passed,regressed
record run cases/verdicts --torch 2.9.1 --variant passed,regressed --reuse
record run cases/verdicts --torch 2.9.1 --variant passed --reuse --json out.json --junit out.xml
record_files out.json out.xml
echo '# changed' >>cases/verdicts/case.py
record run cases/verdicts --torch 2.9.1 --variant passed --reuse
