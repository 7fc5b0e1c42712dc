"""Dynamo guards the wrong hook once another has been prepended to it."""

from collections.abc import Callable

import torch

import torchrepro

Inputs = tuple[torch.Tensor, ...]


def shift(_module: torch.nn.Module, inputs: Inputs) -> Inputs:
    return (inputs[0] + 1,)


def scale(factor: int) -> Callable[[torch.nn.Module, Inputs], Inputs]:
    """Return a hook that has a closure. The other hook, `shift`, has none."""
    return lambda _module, inputs: (inputs[0] * factor,)


variant = torchrepro.variant("broken", "fixed", "appended")
layer = torch.nn.Tanh()

if variant == "broken":
    layer.register_forward_pre_hook(scale(3))
    layer.register_forward_pre_hook(shift, prepend=True)
elif variant == "fixed":
    layer.register_forward_pre_hook(shift)
    layer.register_forward_pre_hook(scale(3))
else:
    layer.register_forward_pre_hook(scale(3))
    layer.register_forward_pre_hook(shift)

x = torch.linspace(-1.5, -0.5, 4, device=torchrepro.device(), requires_grad=True)
y = torch.compile(torch.nn.Sequential(layer), backend="eager", fullgraph=True)(x)

expected = torch.tanh((x + 1) * 3)
torchrepro.check_close("hooks run in the intended order", y, expected)
torchrepro.check_close("gradient", torch.autograd.grad(y.sum(), x)[0], 3 * (1 - expected**2))
