"""A raised recompile limit does not reach the thread that recomputes a checkpoint."""

import torch

import torchrepro
from alternatives import ALTERNATIVES
from training import Forward, raise_recompile_limit, train_checkpointed


def broken(compiled: Forward, x: torch.Tensor) -> torch.Tensor:
    """Backward calls this again on autograd's thread, which still has the default limit."""
    return compiled(x)


def fixed(compiled: Forward, x: torch.Tensor) -> torch.Tensor:
    raise_recompile_limit()  # This is the fix, because it also runs on autograd's thread.
    return compiled(x)


variant = torchrepro.variant("broken", "fixed", *ALTERNATIVES)
torch.manual_seed(0)
if variant in ALTERNATIVES:
    ALTERNATIVES[variant]()
else:
    raise_recompile_limit()  # From torch 2.12, this holds only for the main thread.
    train_checkpointed(fixed if variant == "fixed" else broken)
