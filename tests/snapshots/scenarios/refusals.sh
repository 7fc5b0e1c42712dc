# shellcheck shell=bash
record rum
record run strict_pair
record run missing.py
record run train.log
record run --group regression
record run strict_pairs --variant fixd
record run strict_pairs --torch two
record run strict_pairs --torch ./nowhere
record run strict_pairs --ranks 0
record run strict_pairs --timeout 0
record run strict_pairs --shard 3/2
record run strict_pairs --json pairs.py
record run strict_pairs --json - --junit -
record run strict_pairs --partition gpu
record run strict_pairs --executor slurm --reuse
record run strict_pairs --match boom
record run pairs.py --variant broken
record run pairs.py -- true
record run --
record bisect --good 2.7.1 --bad 2.9.1
record bisect pairs.py --good 2.7.1 --bad 2.7.1
record bisect pairs.py --good 2.7.1 --bad 2.9.1 --match '('
record bisect pairs.py --good 2.7.1 --bad 2.9.1 --measure speed
record bisect pairs.py --good 2.7.1 --bad 2.9.1 --confidence 2
record bench slow_step --compare broken
record bench slow_step --compare broken,quick
record bench slow_step --budget nan
record upgrade --from 2.7..2.9.1 --to 2.14.1
record upgrade --from 2.7.1 --to 2.7.1
record upgrade --from 2.7.1 --to 2.14.1 --no-catalogue
forget_results
record show
record show --cell 1
record history
record report
record report --markdown -
record report --html -
