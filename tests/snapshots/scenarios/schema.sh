# shellcheck shell=bash
record schema case
record schema project
record schema results
