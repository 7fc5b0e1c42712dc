# shellcheck shell=bash
prepare 0 env install 2.8.0,2.9.0
cp -r ../install/share/torchrepro/cases/deep_unwind cases
prepare 0 run cases/deep_unwind --torch 2.8.0 --json before.json
record report --markdown -
sed -i 's/else 5$/else 5000/' cases/deep_unwind/case.py
forget_results
prepare 1 run cases/deep_unwind --torch 2.8.0
prepare 0 bisect pairs.py --good 2.8.0 --bad 2.9.0 --torch 2.8.0,2.9.0 --repeat 1 --json found.json
record report --markdown summary.md --against before.json --bisection found.json
record_files summary.md
record report --markdown - --against train.log
