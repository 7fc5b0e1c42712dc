"""Freeing the graph of many in-place writes to one tensor overflows the stack."""

import resource
import weakref

import torch

import torchrepro

variant = torchrepro.variant("broken", "fixed")
COUNT = 20_000
scale = torch.tensor(2.0, dtype=torch.float64, requires_grad=True)

if variant == "broken":
    values = torch.zeros(COUNT, dtype=torch.float64)
    for n in range(COUNT):
        values[n] = scale * n
else:
    values = torch.stack([scale * n for n in range(COUNT)])

values.sum().backward()
torchrepro.check_close("values", values, 2 * torch.arange(COUNT, dtype=torch.float64))
torchrepro.check_close("gradient", scale.grad, scale.new_tensor(COUNT * (COUNT - 1) / 2))


def free_graph(references: list[torch.Tensor]) -> None:
    """The stack is limited meanwhile, so that `ulimit -s` does not matter."""
    limits = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (256 * 1024, limits[1]))
    references.clear()
    resource.setrlimit(resource.RLIMIT_STACK, limits)


last_reference = [values]
leaf = weakref.ref(scale)
del values, scale
torchrepro.check("the graph is alive until its last reference goes", leaf() is not None)
free_graph(last_reference)
torchrepro.check("the graph is freed", leaf() is None)
