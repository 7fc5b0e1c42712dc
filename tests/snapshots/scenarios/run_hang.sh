# shellcheck shell=bash
prepare 0 env install 2.9.1
record run cases/hang --torch 2.9.1
record show --cell 1
