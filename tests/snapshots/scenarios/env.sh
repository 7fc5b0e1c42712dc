# shellcheck shell=bash
record env list
record env install conda:2.7,2.9.0
record env install conda:2.8..2.10
record env install conda:2.5.0
record env
record env remove 2.9
record env remove conda-2.8.1
record env prune
record env prune --days 0
record env list
