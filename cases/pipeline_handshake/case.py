"""A pipeline's first step sends an int64 into a float32 buffer, and Gloo aborts the process."""

import copy

import torch
import torch.distributed as dist
from torch.distributed.pipelining import PipelineStage, ScheduleGPipe
from torch.nn.functional import mse_loss

import torchrepro
from torchrepro import distributed

MICROBATCHES = 4
WIDTH = 8


class FloatHandshake(PipelineStage):
    def _get_init_p2p_neighbors_ops(self) -> list[dist.P2POp]:
        operations = super()._get_init_p2p_neighbors_ops()
        for operation in operations:
            operation.tensor = operation.tensor.float()
        return operations


STAGES = {"broken": PipelineStage, "fixed": FloatHandshake}
Stage = STAGES[torchrepro.variant(*STAGES)]


def summed_error(output: torch.Tensor, target: torch.Tensor) -> torch.Tensor:
    return mse_loss(output, target, reduction="sum")


def main(device: torch.device) -> None:
    rank, ranks = dist.get_rank(), dist.get_world_size()
    torch.manual_seed(0)  # Every rank draws the same model and batch.
    whole = torch.nn.Sequential(*(torch.nn.Linear(WIDTH, WIDTH) for _ in range(ranks))).to(device)
    batch, target = torch.randn(2, 2 * MICROBATCHES, WIDTH).to(device)

    layer = copy.deepcopy(whole[rank])
    stage = Stage(layer, rank, ranks, device)
    schedule = ScheduleGPipe(stage, MICROBATCHES, loss_fn=summed_error)
    losses: list[torch.Tensor] = []
    schedule.step(*([batch] if stage.is_first else []), target=target, losses=losses)

    eager_loss = summed_error(whole(batch), target)
    # Where the schedule has scale_grads, it averages the microbatches' gradients by default.
    (eager_loss / (MICROBATCHES if getattr(schedule, "scale_grads", False) else 1)).backward()
    if stage.is_last:
        torchrepro.check_close("loss", torch.stack(losses).sum(), eager_loss)
    torchrepro.check_close(
        "gradients",
        [each.grad for each in layer.parameters()],
        [each.grad for each in whole[rank].parameters()],
    )


with distributed.process_group() as rank_device:
    main(rank_device)
