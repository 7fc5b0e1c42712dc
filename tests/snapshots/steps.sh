# shellcheck shell=bash
# The functions that scenarios are written in.

# Usage: record ARGUMENT...
# Runs torchrepro, and prints the call, both streams and the exit status.
record() {
  local status=0 stream
  echo "\$ torchrepro $*"
  torchrepro "$@" >"$HOME/stdout" 2>"$HOME/stderr" || status=$?
  for stream in stdout stderr; do
    if [[ -s $HOME/$stream ]]; then
      echo "--- $stream"
      cat "$HOME/$stream"
    fi
  done
  printf -- '--- exit status %s\n\n' "$status"
}

# Usage: record_files FILE...
record_files() {
  local file
  for file in "$@"; do
    echo "--- file $file"
    cat "$file"
    printf -- '--- end of file\n\n'
  done
}

# Usage: prepare STATUS ARGUMENT...
# Runs torchrepro for its effects alone. The scenario stops if it exits with another status.
prepare() {
  local status=0
  torchrepro "${@:2}" >"$HOME/output" 2>&1 || status=$?
  if ((status != $1)); then
    cat "$HOME/output"
    echo "torchrepro ${*:2} exited with $status, not $1."
    return 1
  fi
}

# A run orders its cells by their stored times, which vary. An empty store gives a fixed order.
forget_results() { rm -rf .torchrepro; }
