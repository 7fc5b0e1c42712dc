"""A value that lies exactly on one of clamp's limits gets no gradient."""

import torch

import torchrepro

variant = torchrepro.variant("broken", "fixed", "tensor_limits", "straight_through")
LOW, HIGH = 0.0, 6.0
x = torch.tensor([LOW, HIGH, -1.0, 3.0, 7.0], device=torchrepro.device(), requires_grad=True)

if variant == "broken":
    y = x.clamp(LOW, HIGH)
elif variant == "fixed":
    y = torch.where((x >= LOW) & (x <= HIGH), x, x.clamp(LOW, HIGH))
elif variant == "tensor_limits":
    y = x.clamp(x.new_tensor(LOW), x.new_tensor(HIGH))
else:
    y = x + (x.clamp(LOW, HIGH) - x).detach()

gradient = torch.autograd.grad(y.sum(), x)[0].tolist()
torchrepro.record("gradient", gradient)
torchrepro.check_close("clamped values", y.tolist(), [LOW, HIGH, LOW, 3.0, HIGH])
torchrepro.check_close("gradient away from clamp's limits", gradient[2:], [0.0, 1.0, 0.0])
torchrepro.check_close("gradient on clamp's limits", gradient[:2], [1.0, 1.0])
