"""These are three other attempts at a fix. The first does not work, and the other two do."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.utils.checkpoint import checkpoint

from training import (
    COMPILE_OPTIONS,
    RECOMPILE_LIMIT,
    Block,
    Forward,
    ThreadLog,
    raise_recompile_limit,
    train,
    train_checkpointed,
)


def call_block(compiled: Forward, x: torch.Tensor) -> torch.Tensor:
    return compiled(x)


def per_thread() -> None:
    """Raise the limit in the training thread too. Autograd's thread still has the default."""

    def train_with_raised_limit() -> None:
        raise_recompile_limit()
        train_checkpointed(call_block)

    raise_recompile_limit()
    with ThreadPoolExecutor(max_workers=1) as trainer:
        trainer.submit(train_with_raised_limit).result()


def limit_argument() -> None:
    """Give the limit to torch.compile, so that it holds on every thread."""
    train_checkpointed(call_block, recompile_limit=RECOMPILE_LIMIT)


def compiled_whole() -> None:
    """Compile the checkpoint with its block, so that recomputation never enters Dynamo."""
    raise_recompile_limit()
    block, threads = Block(), ThreadLog()
    compiled = torch.compile(lambda x: checkpoint(block, x, use_reentrant=False), **COMPILE_OPTIONS)

    def forward(x: torch.Tensor) -> Any:
        y = compiled(x)
        y.grad_fn.register_prehook(lambda _: threads.note_recomputation())
        return y

    train(block, forward, threads)


ALTERNATIVES = {each.__name__: each for each in (per_thread, limit_argument, compiled_whole)}
