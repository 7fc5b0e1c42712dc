"""One compiled training step under a given partition function, checked against eager."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch.fx import Graph, GraphModule, Node
from torch.utils.checkpoint import CheckpointPolicy

import torchrepro

Halves = tuple[GraphModule, GraphModule]
WIDTH = 16
BATCH = 3  # No parameter has this size, so the shape identifies the input.


class Model(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.master_weight = torch.nn.Parameter(torch.randn(WIDTH, WIDTH).double() / 4)
        self.scales = torch.nn.ParameterList(torch.randn(WIDTH) for _ in range(3))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        weight = self.master_weight.float().t()  # The cast and the view are two aliases.
        # Backward needs this sum. Recomputing it takes no memory if the parameters stay alive.
        scale: torch.Tensor = self.scales[0] + self.scales[1] + self.scales[2]
        return torch.tanh(x @ weight) * scale


@dataclass
class Saved:
    """What the forward graph keeps for backward, beyond its own inputs."""

    parameter_aliases: list[str] = field(default_factory=list)
    intermediate_bytes: int = 0


def parameter_aliases(graph: Graph) -> list[Node]:
    """Return the views and casts of parameters."""
    inputs = graph.find_nodes(op="placeholder")
    parameters = [n for n in inputs if "primals" in n.name and BATCH not in n.meta["val"].shape]
    aliases: list[Node] = []
    for node in graph.nodes:
        is_cast = node.target is torch.ops.aten._to_copy.default
        is_view = getattr(node.target, "is_view", False)
        if (is_cast or is_view) and node.args[0] in parameters + aliases:
            aliases.append(node)
    return aliases


def mark_aliases_for_recomputation(graph: Graph) -> None:
    aliases = parameter_aliases(graph)
    torchrepro.check("the cast and the view are found", len(aliases) >= 2, f"found: {aliases}")
    for node in graph.nodes:
        node.meta["ac_graph_id"] = 1  # Every node is in the same checkpoint region.
        node.meta["recompute"] = (
            CheckpointPolicy.MUST_RECOMPUTE if node in aliases else CheckpointPolicy.MUST_SAVE
        )


def saved_by(forward: Graph, results: int) -> Saved:
    outputs = forward.find_nodes(op="output")[0].args[0]
    intermediates = [node for node in outputs[results:] if node.op != "placeholder"]
    return Saved(
        [node.name for node in parameter_aliases(forward) if node in intermediates],
        sum(node.meta["val"].nbytes for node in intermediates),
    )


def train(partition: Callable[..., Halves], *, recompute_aliases: bool) -> Saved:
    saved: list[Saved] = []

    def observed_partition(joint: GraphModule, inputs: Any, **from_torch: Any) -> Halves:
        if recompute_aliases:
            mark_aliases_for_recomputation(joint.graph)
        forward, backward = partition(joint, inputs, **from_torch)
        saved.append(saved_by(forward.graph, from_torch["num_fwd_outputs"]))
        return forward, backward

    def run_as_is(graph: GraphModule, _inputs: Any) -> Any:
        return make_boxed_func(graph)

    model = Model().to(torchrepro.device())
    eager = copy.deepcopy(model)
    x = torch.randn(BATCH, WIDTH, device=torchrepro.device(), requires_grad=True)

    backend = aot_autograd(fw_compiler=run_as_is, partition_fn=observed_partition)
    compiled = torch.compile(model, backend=backend, fullgraph=True)

    def step(forward: Callable[..., torch.Tensor], owner: Model) -> tuple[torch.Tensor, Any]:
        loss = forward(x).square().sum()
        return loss, torch.autograd.grad(loss, [x, *owner.parameters()])

    if recompute_aliases:
        loss, gradients = torchrepro.bench("step", lambda: step(compiled, model))
    else:
        loss, gradients = step(compiled, model)
    eager_loss, eager_gradients = step(eager, eager)
    torchrepro.check_close("loss", loss, eager_loss)
    torchrepro.check_close("gradients", gradients, eager_gradients)
    (only_graph,) = saved
    return only_graph
