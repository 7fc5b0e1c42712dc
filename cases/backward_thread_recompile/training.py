"""Trains a checkpointed block on six batch sizes, and checks it against an eager copy."""

import copy
from collections.abc import Callable
from typing import Any

import torch
import torch._dynamo
from torch.utils.checkpoint import checkpoint

import torchrepro
from torchrepro import autograd_thread

Forward = Callable[[torch.Tensor], torch.Tensor]
WIDTH = 4
# Each batch size compiles twice: without grad in forward, and with grad in backward.
BATCH_SIZES = range(2, 8)
RECOMPILE_LIMIT = 64  # The default is 8.
COMPILE_OPTIONS: dict[str, Any] = {"fullgraph": True, "dynamic": False, "backend": "aot_eager"}


def raise_recompile_limit() -> None:
    torch._dynamo.config.cache_size_limit = RECOMPILE_LIMIT


class Block(torch.nn.Linear):
    def __init__(self) -> None:
        super().__init__(WIDTH, WIDTH, device=torchrepro.device())

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input).tanh()


class ThreadLog:
    """Records whether each recomputation ran on autograd's thread, as it does on a GPU."""

    def __init__(self) -> None:
        self.on_autograd_thread: list[bool] = []

    def note_recomputation(self) -> None:
        self.on_autograd_thread.append(autograd_thread.is_current())


def train_checkpointed(
    run_block: Callable[[Forward, torch.Tensor], torch.Tensor], **compile_options: Any
) -> None:
    """Train with a checkpoint around `run_block`, which is given the compiled block to call."""
    block, threads = Block(), ThreadLog()
    compiled = torch.compile(block, **COMPILE_OPTIONS, **compile_options)

    def checkpointed(x: torch.Tensor) -> torch.Tensor:
        if torch.is_grad_enabled():  # A reentrant checkpoint enables grad only to recompute.
            threads.note_recomputation()
        return run_block(compiled, x)

    train(block, lambda x: checkpoint(checkpointed, x, use_reentrant=True), threads)


def train(block: Block, forward: Forward, threads: ThreadLog) -> None:
    eager = copy.deepcopy(block)
    device = torchrepro.device()
    inputs = [torch.randn(rows, WIDTH).to(device).requires_grad_() for rows in BATCH_SIZES]

    def step(x: torch.Tensor) -> tuple[torch.Tensor, list[torch.Tensor | None]]:
        block.zero_grad()
        x.grad = None
        loss = forward(x).square().sum()
        autograd_thread.backward(loss)
        return loss, [t.grad for t in (x, *block.parameters())]

    def epoch() -> list[Any]:
        threads.on_autograd_thread.clear()
        return [step(x) for x in inputs]

    for x, (loss, gradients) in zip(inputs, torchrepro.bench("epoch", epoch), strict=True):
        eager_loss = eager(x).square().sum()
        torchrepro.check_close("loss", loss, eager_loss)
        torchrepro.check_close(
            "gradients", gradients, torch.autograd.grad(eager_loss, [x, *eager.parameters()])
        )
    torchrepro.check(
        "recomputed on autograd's thread",
        threads.on_autograd_thread == [True] * len(BATCH_SIZES),
        f"in each step: {threads.on_autograd_thread}",
    )
