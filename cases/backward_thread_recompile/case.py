"""A raised recompile limit does not reach the thread that recomputes a checkpoint."""

import copy
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
import torch._dynamo
from torch.utils.checkpoint import checkpoint

import torchrepro
from torchrepro import autograd_thread

VARIANT = torchrepro.variant("broken", "per_thread", "fixed", "limit_argument", "compiled_whole")
LIMIT = 64  # the default is 8
BATCH_SIZES = range(2, 8)  # each compiles twice: without grad in forward, with it in backward


def raise_recompile_limit() -> None:
    torch._dynamo.config.cache_size_limit = LIMIT


# One-time set-up belongs here, at import. Only the limit is set again for each thread.
torch.manual_seed(0)
OPTIONS: dict[str, Any] = {"fullgraph": True, "dynamic": False, "backend": "aot_eager"}
if VARIANT == "limit_argument":
    OPTIONS["recompile_limit"] = LIMIT  # the cleaner fix: it belongs to no thread
else:
    raise_recompile_limit()  # from torch 2.12, for the main thread only


class Block(torch.nn.Linear):
    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return super().forward(input).tanh()


class CheckpointedBlock:
    """A checkpoint around a compiled block: backward runs the block again, through Dynamo."""

    def __init__(self, block: Block) -> None:
        self.compiled = torch.compile(block, **OPTIONS)
        self.recomputed_on_worker: list[bool] = []

    def run_block(self, x: torch.Tensor) -> Any:
        if VARIANT == "fixed":
            raise_recompile_limit()  # the fix: this line also runs on autograd's thread
        if torch.is_grad_enabled():
            self.recomputed_on_worker.append(autograd_thread.is_current())
        return self.compiled(x)

    def __call__(self, x: torch.Tensor) -> Any:
        return checkpoint(self.run_block, x, use_reentrant=True)


class CompiledWhole:
    """The checkpoint inside the compiled graph: recomputation never enters Dynamo."""

    def __init__(self, block: Block) -> None:
        self.compiled = torch.compile(
            lambda x: checkpoint(block, x, use_reentrant=False), **OPTIONS
        )
        self.recomputed_on_worker: list[bool] = []

    def __call__(self, x: torch.Tensor) -> Any:
        y = self.compiled(x)
        y.grad_fn.register_prehook(
            lambda _: self.recomputed_on_worker.append(autograd_thread.is_current())
        )
        return y


def train() -> None:
    if VARIANT == "per_thread":
        raise_recompile_limit()  # not enough: autograd's thread is not one of ours

    block = Block(4, 4, device=torchrepro.device())
    eager = copy.deepcopy(block)
    layer = CompiledWhole(block) if VARIANT == "compiled_whole" else CheckpointedBlock(block)
    inputs = [torch.randn(rows, 4).to(torchrepro.device()).requires_grad_() for rows in BATCH_SIZES]

    def step(x: torch.Tensor) -> tuple[torch.Tensor, list[torch.Tensor | None]]:
        block.zero_grad()
        x.grad = None
        loss = layer(x).square().sum()
        autograd_thread.backward(loss)
        return loss, [t.grad for t in (x, *block.parameters())]

    def epoch() -> list[Any]:
        layer.recomputed_on_worker.clear()
        return [step(x) for x in inputs]

    for x, (loss, gradients) in zip(inputs, torchrepro.bench("epoch", epoch), strict=True):
        eager_loss = eager(x).square().sum()
        torchrepro.check_close("loss", loss, eager_loss)
        torchrepro.check_close(
            "gradients", gradients, torch.autograd.grad(eager_loss, [x, *eager.parameters()])
        )
    torchrepro.check(
        "recomputed on autograd's thread",
        layer.recomputed_on_worker == [True] * len(BATCH_SIZES),
        f"in each step: {layer.recomputed_on_worker}",
    )


if VARIANT == "per_thread":
    with ThreadPoolExecutor(max_workers=1) as trainer:
        trainer.submit(train).result()
else:
    train()
