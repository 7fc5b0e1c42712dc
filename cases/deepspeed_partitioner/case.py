"""DeepSpeed's wrapper of AOTAutograd's partitioner rejects a keyword that torch has added."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from deepspeed.compile.partitioner import get_wrapped_partitioner  # type: ignore[import-not-found]
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition as min_cut
from torch.fx import GraphModule

import torchrepro

torchrepro.variant("broken", "fixed")  # The variants differ only in the DeepSpeed installed.
keywords_from_torch: list[dict[str, Any]] = []
keywords_passed_on: list[dict[str, Any]] = []


def recording(partition: Callable[..., Any], calls: list[dict[str, Any]]) -> Callable[..., Any]:
    def record_and_partition(*args: Any, **keywords: Any) -> Any:
        calls.append(keywords)
        return partition(*args, **keywords)

    return record_and_partition


def run_as_is(graph: GraphModule, _inputs: Any) -> Any:
    return make_boxed_func(graph)


def step(model: Callable[..., torch.Tensor], leaves: list[torch.Tensor]) -> tuple[Any, Any]:
    loss = model(x).square().sum()
    return loss, torch.autograd.grad(loss, leaves)


torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(8, 16), torch.nn.Tanh(), torch.nn.Linear(16, 4))
eager = copy.deepcopy(model)
x = torch.randn(3, 8, requires_grad=True)

# ZeRO stage 3 is off, because it needs DeepCompile's CUDA extension. So param_indices is not read.
wrapper = get_wrapped_partitioner(
    z3_partition=False, param_indices=[], partition_fn=recording(min_cut, keywords_passed_on)
)
backend = aot_autograd(fw_compiler=run_as_is, partition_fn=recording(wrapper, keywords_from_torch))
compiled = torch.compile(model, backend=backend, fullgraph=True)

loss, gradients = step(compiled, [x, *model.parameters()])
eager_loss, eager_gradients = step(eager, [x, *eager.parameters()])
torchrepro.check_close("loss", loss, eager_loss)
torchrepro.check_close("gradients", gradients, eager_gradients)
torchrepro.check(
    "the wrapper passes on every keyword",
    len(keywords_from_torch) == 1 and keywords_passed_on == keywords_from_torch,
    f"got {keywords_from_torch}, passed on {keywords_passed_on}",
)
