# shellcheck shell=bash
record list
record list --group regressions,speed
record list cases
record list strict_pairs deep_unwind --json -
