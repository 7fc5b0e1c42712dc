"""Freeing the graph of many in-place writes to one tensor overflows the stack."""

import threading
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

# A thread with a fixed stack size drops the last reference, so that `ulimit -s` does not matter.
last_reference = [values]
leaf = weakref.ref(scale)
del values, scale
torchrepro.check("the graph is alive until the thread frees it", leaf() is not None)
threading.stack_size(256 * 1024)
thread = threading.Thread(target=last_reference.clear)
thread.start()
thread.join()
torchrepro.check("the graph is freed", leaf() is None)
