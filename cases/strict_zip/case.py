"""A last stage with the loss fused in returns one gradient too many: the labels'."""

import torch
import torch.distributed as dist
from torch.distributed.pipelining import ScheduleGPipe, ScheduleLoopedBFS

import torchrepro
from graph_stage import MICROBATCHES, ROWS, WIDTH, GraphStage, Slots, hidden_layer, loss_layer
from torchrepro import distributed

# The backward graph gives a slot for each input: (activation, labels). torch expects one for
# each input that came down the pipeline. Each function chooses the slots to hand to torch.


def broken(slots: Slots, pipeline_inputs: int) -> Slots:
    return slots


def fixed(slots: Slots, pipeline_inputs: int) -> Slots:
    return slots[:pipeline_inputs]


def drop_none(slots: Slots, pipeline_inputs: int) -> Slots:
    """This works only while the labels need no gradient."""
    return tuple(slot for slot in slots if slot is not None)


def wrong_end(slots: Slots, pipeline_inputs: int) -> Slots:
    """This has the right length, but sends the labels' gradient in place of the activation's."""
    return slots[-pipeline_inputs:]


CHOICES = {each.__name__: each for each in (broken, fixed, drop_none, wrong_end)}
VARIANT = torchrepro.variant(*CHOICES, *(f"{name}_soft" for name in CHOICES))


def main(device: torch.device) -> None:
    rank, ranks = dist.get_rank(), dist.get_world_size()
    depth = max(ranks, 2)  # A single rank holds two stages.

    torch.manual_seed(0)  # Every rank draws the same weights and batch.
    weights = [torch.randn(WIDTH, WIDTH).to(device).requires_grad_() for _ in range(depth)]
    batch = torch.randn(MICROBATCHES * ROWS, WIDTH).to(device)
    if VARIANT.endswith("_soft"):  # Soft labels need a gradient, as a trained teacher's do.
        labels = torch.randn(batch.shape).softmax(dim=1).to(device).requires_grad_()
    else:
        labels = torch.randint(WIDTH, (len(batch),)).to(device)

    choose = CHOICES[VARIANT.removesuffix("_soft")]
    stages = [GraphStage(i, depth, weights[i], labels, choose) for i in range(rank, depth, ranks)]

    def already_the_loss(output: torch.Tensor, _target: torch.Tensor) -> torch.Tensor:
        return output

    schedule = (
        ScheduleLoopedBFS([*stages], MICROBATCHES, loss_fn=already_the_loss)
        if ranks == 1
        else ScheduleGPipe(stages[0], MICROBATCHES, loss_fn=already_the_loss)
    )

    def step() -> list[torch.Tensor]:
        for stage in stages:
            stage.weight_gradient.zero_()
        losses: list[torch.Tensor] = []
        schedule.step(*([batch] if rank == 0 else []), target=labels, losses=losses)
        return losses

    losses = torchrepro.bench("step", step)

    activation = batch
    for weight in weights[:-1]:
        activation = hidden_layer(weight, activation)
    eager_loss = loss_layer(weights[-1], activation, labels)
    eager_gradients = torch.autograd.grad(eager_loss, weights)
    if stages[-1].is_last:
        torchrepro.check_close("loss", torch.cat(losses).sum(), eager_loss.sum())
    for stage in stages:
        torchrepro.check_close(
            "weight gradient", stage.weight_gradient, eager_gradients[stage.stage_index]
        )


with distributed.process_group() as rank_device:
    main(rank_device)
