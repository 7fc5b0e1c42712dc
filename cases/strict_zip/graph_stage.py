"""A pipeline stage that computes with traced graphs. All sending and receiving is torch's."""

from collections.abc import Callable
from typing import Any

import torch
from torch._functorch.aot_autograd import (
    aot_function,
    make_boxed_func,
)
from torch.fx import GraphModule

from torchrepro.pipelining import PipelineStage

MICROBATCHES, ROWS, WIDTH = 4, 2, 4
Slots = tuple[torch.Tensor | None, ...]


def hidden_layer(weight: torch.Tensor, x: torch.Tensor) -> torch.Tensor:
    return torch.tanh(x @ weight)


def loss_layer(weight: torch.Tensor, x: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.cross_entropy(x @ weight, labels, reduction="sum").reshape(1)


class TracedLayer(torch.nn.Module):
    """AOTAutograd's forward and backward graphs of `layer`, run by hand."""

    def __init__(self, layer: Callable[..., torch.Tensor], *example: torch.Tensor) -> None:
        super().__init__()
        self.graphs: list[GraphModule] = []
        leaves = [t.detach().clone().requires_grad_(t.requires_grad) for t in example]
        self.example_output = aot_function(layer, self.keep, self.keep)(*leaves)
        self.example_output.sum().backward()
        self.weight = example[0]
        self.labels: tuple[torch.Tensor, ...] = ()
        self.saved: list[torch.Tensor] = []

    def keep(self, gm: GraphModule, example_inputs: Any) -> Any:
        self.graphs.append(gm)
        return make_boxed_func(gm)

    @torch.no_grad()
    def forward(self, x: torch.Tensor) -> Any:
        output, *self.saved = self.graphs[0](self.weight, x, *self.labels)
        return output.detach().requires_grad_()

    @torch.no_grad()
    def backward(self, saved: list[torch.Tensor], output_gradient: torch.Tensor) -> Any:
        return self.graphs[1](*saved, output_gradient)


class GraphStage(PipelineStage):
    def __init__(
        self,
        index: int,
        depth: int,
        weight: torch.Tensor,
        labels: torch.Tensor,
        choose_slots: Callable[[Slots, int], Slots],
    ) -> None:
        x = weight.new_zeros(ROWS, WIDTH).requires_grad_(index > 0)
        self.labels = labels.chunk(MICROBATCHES)
        self.layer = (
            TracedLayer(loss_layer, weight, x, self.labels[0])
            if index == depth - 1
            else TracedLayer(hidden_layer, weight, x)
        )
        output = self.layer.example_output.detach().requires_grad_()
        super().__init__(self.layer, index, depth, weight.device, (x,), (output,))
        self.choose_slots = choose_slots
        self.weight_gradient = torch.zeros_like(weight)
        self.saved: dict[int, list[torch.Tensor]] = {}

    def forward_one_chunk(self, fwd_chunk_id: int, *args: Any, **kwargs: Any) -> Any:
        self.layer.labels = (self.labels[fwd_chunk_id],) if self.is_last else ()
        output = super().forward_one_chunk(fwd_chunk_id, *args, **kwargs)
        self.saved[fwd_chunk_id] = self.layer.saved
        return output

    def backward_one_chunk(self, bwd_chunk_id: int, *_: Any, **__: Any) -> None:
        if self.is_last:
            output_gradient = self.weight_gradient.new_ones(1)
        else:
            (output_gradient,) = self._retrieve_recv_grads(bwd_chunk_id)
        weight_gradient, *slots = self.layer.backward(self.saved.pop(bwd_chunk_id), output_gradient)
        self.weight_gradient += weight_gradient
        pipeline_inputs = len(self.args_recv_info[bwd_chunk_id])
        self.bwd_cache[bwd_chunk_id] = self.choose_slots(tuple(slots), pipeline_inputs)
