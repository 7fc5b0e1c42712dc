# shellcheck shell=bash
prepare 0 env install 2.9.1
record bench slow_step --torch 2.9.1 --compare fixed,broken --json out.json --export samples
record_files out.json samples/*
record history --json -
record bench deep_unwind --torch 2.9.1
record bench deep_unwind --torch 2.9.1 --variant broken
record bench cases/verdicts --torch 2.9.1 --variant regressed --json -
record bench slow_step --torch 2.9.1 --only other
