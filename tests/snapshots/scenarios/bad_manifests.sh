# shellcheck shell=bash
mkdir bad
touch bad/case.py
refuse() {
  printf '%s\n' "$@" >bad/case.toml
  record_files bad/case.toml
  record list bad
}
refuse 'title = "no variants"'
refuse 'titel = "x"' '[variants.a]'
refuse 'ranks = [0]' '[variants.a]'
refuse 'timeout = "long"' '[variants.a]'
refuse 'group = "all"' '[variants.a]'
refuse 'source = "other.py"' '[variants.a]'
refuse 'compile_flags = ["-O2"]' '[variants.a]'
refuse 'dependencies = ["torch==2.8.0"]' '[variants.a]'
refuse '[variants.a]' 'ranks = [2]'
refuse '[variants.a]' 'fails = [{ type = "KeyError" }]'
refuse '[variants.a]' 'fails = [{ check = "x", signal = "SIGSEGV" }]'
refuse '[variants.a]' 'fails = [{ torch = "2.8 or so", check = "x" }]'
refuse '[variants.a]' 'fails = [{ type = "KeyError", message = "(" }]'
refuse '[variants.a]' 'unsupported = [{ torch = "<2.8" }]'
refuse '[variants.a'
