# shellcheck shell=bash
# The layout of the help is CLI11's, and differs between its releases.
record --version
record --help
record
for command in run upgrade match bisect reduce bench report history list show new env merge \
  doctor resources schema; do
  record "$command" --help
done
for command in list install remove prune; do
  record env "$command" --help
done
