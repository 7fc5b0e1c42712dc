"""A step is 20 equal pieces of work.

In a `_slower` variant, or in the install that SLOWER_IN names, it is 21, which is 5% more.
"""

import os
import sys
from collections.abc import Callable

import torch
import torch.nn.functional as F

import torchrepro

Piece = Callable[[], object]


def python() -> Piece:
    model = torch.nn.Sequential(torch.nn.Linear(16, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
    x = torch.randn(8, 16)
    parameters = list(model.parameters())
    return lambda: torch.autograd.grad(model(x).square().mean(), parameters)


def compute() -> Piece:
    matrix = torch.randn(128, 128)
    images, filters = torch.randn(2, 8, 16, 16), torch.randn(8, 8, 3, 3)
    return lambda: (matrix @ matrix, F.conv2d(images, filters))


def memory() -> Piece:
    x, total = torch.randn(256, 1024), torch.zeros(256, 1024)
    return lambda: total.add_(F.layer_norm(x, [1024]))


KINDS = {each.__name__: each for each in (python, compute, memory)}
VARIANT = torchrepro.variant(*KINDS, *(f"{kind}_slower" for kind in KINDS))
PIECES = 21 if VARIANT.endswith("_slower") or sys.prefix == os.environ.get("SLOWER_IN") else 20

torch.manual_seed(0)
piece = KINDS[VARIANT.removesuffix("_slower")]()


def step() -> None:
    for _ in range(PIECES):
        piece()


torchrepro.bench("step", step)
