# shellcheck shell=bash
prepare 0 env install 2.8.0,2.9.1,2.10.0
echo 'GROUPS = ["a", "b"]' >settings.py
printf 'import torch\nfrom settings import GROUPS\n\ntorch.pair(GROUPS, [0.5])\n' >repro.py
record new mine/pairs --from repro.py --torch 2.8.0,2.9.1
record_files mine/pairs/*.*
forget_results
record new mine/pairs --fill --torch 2.8.0,2.9.1

# Now it fails in another way before 2.10, so the entries are filled in again.
sed -i 's/^torch.pair/torch.unwind(500)\n&/' mine/pairs/case.py
forget_results
record new mine/pairs --fill --torch 2.8.0,2.9.1,2.10.0
record_files mine/pairs/case.toml
