"""A checkpointed region that ends in a custom Function leaks the outputs that it saves."""

import gc
from typing import Any

import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.utils.checkpoint import checkpoint, set_checkpoint_early_stop

import torchrepro

variant = torchrepro.variant("broken", "fixed")
STEPS = 3
outputs: list[StorageWeakRef] = []


class SinCos(torch.autograd.Function):
    """This saves two outputs, because the garbage collector can free the cycle with one."""

    @staticmethod
    def forward(ctx: Any, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        sin, cos = x.sin(), x.cos()
        ctx.save_for_backward(sin, cos)
        outputs.append(StorageWeakRef(sin.untyped_storage()))
        return sin, cos

    @staticmethod
    def backward(ctx: Any, d_sin: torch.Tensor, d_cos: torch.Tensor) -> Any:
        sin, cos = ctx.saved_tensors
        return d_sin * cos - d_cos * sin


def step() -> None:
    x = torch.linspace(-1, 1, 8, requires_grad=True)
    if variant == "broken":
        sin, cos = checkpoint(SinCos.apply, x, use_reentrant=False)
    else:
        with set_checkpoint_early_stop(False):
            sin, cos = checkpoint(SinCos.apply, x, use_reentrant=False)
    (sin * cos).sum().backward()
    torchrepro.check_close("product", sin * cos, torch.sin(2 * x) / 2)
    torchrepro.check_close("gradient", x.grad, torch.cos(2 * x))


for _ in range(STEPS):
    step()

gc.collect()
alive = sum(not storage.expired() for storage in outputs)
torchrepro.check("every step recomputes", len(outputs) == 2 * STEPS, f"{len(outputs)} calls")
torchrepro.check(
    "no checkpointed output outlives its step", alive == 0, f"{alive} alive after {STEPS} steps"
)
