"""Dynamo guards a released ZeRO-3 parameter on the full shape at which it was traced."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch._dynamo.variables import builder
from torch.fx import GraphModule
from torch.nn import Parameter

import torchrepro

variant = torchrepro.variant(
    "broken",
    "fixed",
    "unpartitioned",
    "no_bias",
    "no_shortcut",
    "no_recursive_tags",
    "dynamic_parameters",
)
if variant == "no_shortcut":
    torch._dynamo.config.skip_tensor_guards_with_matching_dict_tags = False
if variant == "no_recursive_tags":
    torch._dynamo.config.use_recursive_dict_tags_for_guards = False
if variant == "dynamic_parameters":
    torch._dynamo.config.force_parameter_static_shapes = False

full_by_id: dict[int, Parameter] = {}  # This replaces the shards that real ranks would hold.
graphs: list[GraphModule] = []
wrap_to_fake = builder.wrap_to_fake_tensor_and_record


def release(parameter: Parameter) -> None:
    full_by_id[id(parameter)] = Parameter(parameter.detach().clone())
    parameter.data = parameter.new_empty(0)


def gather(value: Any) -> Any:
    return full_by_id.get(id(value), value)


def wrap_at_full_shape(value: Any, tx: Any, **options: Any) -> Any:
    """An empty parameter cannot be traced, so Dynamo is shown the gathered one."""
    full = gather(value)
    fake = wrap_to_fake(full, tx, **options)
    if full is not value:
        contexts = tx.output.tracing_context.tensor_to_context
        contexts[value] = contexts[full]
        if variant == "fixed":
            guarded = tx.output.input_source_to_sizes_strides[options["source"]]
            guarded.update(size=value.size(), stride=value.stride())
    return fake


def gathering_backend(graph: GraphModule, _inputs: Any) -> Callable[..., Any]:
    graphs.append(graph)
    return lambda *inputs: graph(*map(gather, inputs))


def step(
    forward: Callable[..., torch.Tensor], parameters: list[Parameter], x: torch.Tensor
) -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
    loss = forward(x).square().mean()
    gradients = torch.autograd.grad(loss, parameters)
    with torch.no_grad():
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.sub_(gradient, alpha=0.1)
    return loss, gradients


torch.manual_seed(0)
bias = variant != "no_bias"
model = torch.nn.Sequential(
    torch.nn.Linear(8, 16, bias=bias), torch.nn.Tanh(), torch.nn.Linear(16, 4, bias=bias)
)
eager = copy.deepcopy(model)
if variant != "unpartitioned":
    for each in model.parameters():
        release(each)

builder.wrap_to_fake_tensor_and_record = wrap_at_full_shape  # type: ignore[assignment]
compiled = torch.compile(model, backend=gathering_backend, fullgraph=True)

for number, x in enumerate(torch.randn(3, 5, 8), start=1):
    loss, gradients = step(compiled, [gather(each) for each in model.parameters()], x)
    eager_loss, eager_gradients = step(eager, list(eager.parameters()), x)
    torchrepro.check_close(f"loss of step {number}", loss, eager_loss)
    torchrepro.check_close(f"gradients of step {number}", gradients, eager_gradients)
torchrepro.check("one graph serves every step", len(graphs) == 1, f"{len(graphs)} graphs")
