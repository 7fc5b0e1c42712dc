"""A scheduler keeps a rate for a parameter group that has since left the optimiser."""

from typing import Any

import torch
from torch.optim.lr_scheduler import LambdaLR

import torchrepro

variant = torchrepro.variant("broken", "fixed", "broken_first", "fixed_first", "trimmed_first")
weight = torch.zeros(1, device=torchrepro.device(), requires_grad=True)
groups: list[dict[str, Any]] = [{"params": [weight], "lr": 1.0}, {"params": [], "lr": 8.0}]
if variant.endswith("_first"):
    groups.reverse()

if variant.startswith("fixed"):
    groups = [group for group in groups if group["params"]]
optimizer = torch.optim.SGD(groups)
scheduler = LambdaLR(optimizer, lambda step: 0.5**step)

# A training engine such as DeepSpeed removes the empty groups from its optimiser.
optimizer.param_groups[:] = [group for group in optimizer.param_groups if group["params"]]

if variant.startswith("trimmed"):  # The lengths then agree, but the wrong rate remains.
    del scheduler.base_lrs[len(optimizer.param_groups) :]
    del scheduler.lr_lambdas[len(optimizer.param_groups) :]

for _ in range(3):
    optimizer.zero_grad()
    weight.sum().backward()
    optimizer.step()
    scheduler.step()

# The gradient is 1, so the weight falls by the sum of the rates.
torchrepro.check_close("steps follow the group's own rate", weight.item(), -(1 + 0.5 + 0.25))
