# shellcheck shell=bash
prepare 0 env install
record run
forget_results
record run --group regressions --torch 2.6.0
forget_results
record run strict_pairs --torch 2.10.0 --ranks 2 --json out.json --junit out.xml
record_files out.json out.xml
record show strict_pairs
record show strict_pairs --variant broken --ranks 2
record show strict_pairs --variant fixed --torch 2.10 --lines 1
record show strict_pairs --torch 2.7
record show --cell 99
