# shellcheck shell=bash
printf 'cases = ["cases"]\ntorch = ["2.8.0", "2.9.1"]\nranks = [1]\n' >torchrepro.toml
record env install
record list cases/crash --json -
mkdir inner
cd inner || exit
record run verdicts --variant passed
record list
record list --no-project --group speed
record new first_case
ls ../.torchrepro ../cases
echo 'torhc = "2.8"' >../torchrepro.toml
record list
