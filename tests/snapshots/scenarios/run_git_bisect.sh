# shellcheck shell=bash
prepare 0 env install 2.8.0,2.9.1
record run pairs.py --git-bisect --torch 2.8.0
record run pairs.py --git-bisect --torch 2.9.1 --match 'ValueError: zip'
record run pairs.py --git-bisect --torch 2.9.1 --match 'KeyError'
record run pairs.py --git-bisect --torch 2.9.1 --find-fix
record run strict_pairs --git-bisect --torch 2.9.1 --variant broken --ranks 1
record run pairs.py --git-bisect --torch 2.8.0,2.9.1
