"""ReduceLROnPlateau no longer takes `verbose`."""

import torch
from torch.optim.lr_scheduler import ReduceLROnPlateau

import torchrepro

variant = torchrepro.variant("broken", "fixed")
weight = torch.zeros(1, device=torchrepro.device(), requires_grad=True)
optimizer = torch.optim.SGD([weight], lr=1.0)

if variant == "broken":
    scheduler = ReduceLROnPlateau(optimizer, patience=1, verbose=True)  # type: ignore[call-arg]
else:
    scheduler = ReduceLROnPlateau(optimizer, patience=1)

rates = []
for loss in [3.0, 2.0, 2.0, 2.0, 2.0, 2.0]:
    scheduler.step(loss)
    rates += scheduler.get_last_lr()

# Every second epoch without progress divides the rate by ten.
torchrepro.check_close("rates on a plateau", rates, [1.0, 1.0, 1.0, 0.1, 0.1, 0.01])
