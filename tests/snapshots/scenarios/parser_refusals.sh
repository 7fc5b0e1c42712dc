# shellcheck shell=bash
# CLI11 words most of these.
record run --no-such-flag
record run --repeat 0
record run --executor cloud
record run --git-bisect --no-such-flag
record bisect pairs.py --good 2.7
record bisect pairs.py --good 2.7 --bad 2.9 --ranks 1 --gpus 1
record upgrade --from 2.7
record show --cell 1 --variant fixed
record new mine --cpp --from pairs.py
record schema everything
record merge
