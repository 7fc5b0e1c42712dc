# shellcheck shell=bash
prepare 0 env install 2.9.1
for shard in 1 2; do
  record run cases/verdicts --variant passed,regressed --torch 2.9.1 --shard "$shard/2" \
    --json "shard-$shard.json"
done
record_files shard-1.json shard-2.json
forget_results
record merge shard-1.json shard-2.json --json out.json --junit out.xml
record_files out.json out.xml
record merge shard-1.json
record merge shard-1.json shard-1.json
record merge out.json
record merge train.log
