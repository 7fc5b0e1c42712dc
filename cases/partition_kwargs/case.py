"""A wrapper around AOTAutograd's partitioner breaks when torch passes it a new keyword."""

from typing import Any

import torch
from torch._functorch.partitioners import min_cut_rematerialization_partition as min_cut
from torch.fx import GraphModule

import torchrepro
from training import Halves, train


def broken(joint: GraphModule, inputs: Any, *, num_fwd_outputs: int) -> Halves:
    return min_cut(joint, inputs, num_fwd_outputs=num_fwd_outputs)


def fixed(joint: GraphModule, inputs: Any, *, num_fwd_outputs: int, **kwargs: Any) -> Halves:
    return min_cut(joint, inputs, num_fwd_outputs=num_fwd_outputs, **kwargs)


def named(
    joint: GraphModule,
    inputs: Any,
    *,
    num_fwd_outputs: int,
    static_lifetime_input_indices: list[int] | None = None,
) -> Halves:
    """This only moves the failure to the releases whose partitioner lacks the keyword."""
    return min_cut(
        joint,
        inputs,
        num_fwd_outputs=num_fwd_outputs,
        static_lifetime_input_indices=static_lifetime_input_indices,
    )


def swallowed(joint: GraphModule, inputs: Any, *, num_fwd_outputs: int, **_: Any) -> Halves:
    """This runs, but the partitioner no longer knows that parameters cost nothing to keep."""
    return min_cut(joint, inputs, num_fwd_outputs=num_fwd_outputs)


WRAPPERS: dict[str, Any] = {each.__name__: each for each in (broken, fixed, named, swallowed)}
wrapper = WRAPPERS[torchrepro.variant(*WRAPPERS)]
torch.manual_seed(0)

# The wrapper exists because ZeRO-3 frees parameters after forward, so no alias of one may be saved.
aliases = train(wrapper, recompute_aliases=True).parameter_aliases
torchrepro.check("no parameter alias is saved", not aliases, f"saved: {aliases}")

# When the partitioner chooses what to save, the wrapper must not make it save more.
kept = train(wrapper, recompute_aliases=False).intermediate_bytes
unwrapped = train(min_cut, recompute_aliases=False).intermediate_bytes
torchrepro.record("bytes kept for backward", kept)
torchrepro.check(
    "keeps no more than torch's partitioner", kept <= unwrapped, f"{kept} bytes, not {unwrapped}"
)
