"""The mean logarithm of the entries that are not padding."""

import torch

import torchrepro

variant = torchrepro.variant("broken", "fixed")
x = torch.tensor([0.5, 2.0, 0.0], device=torchrepro.device(), requires_grad=True)
mask = x > 0

argument = x if variant == "broken" else torch.where(mask, x, 1.0)
loss = torch.where(mask, argument.log(), 0.0).sum() / mask.sum()
loss.backward()

torchrepro.check_close("loss", loss, torch.tensor(0.0))
torchrepro.check_close("gradient", x.grad, torch.tensor([1.0, 0.25, 0.0]))
