"""Sharded training is saved as a distributed checkpoint, and resumed on any number of ranks."""

import sys
from pathlib import Path
from typing import Any

import torch
import torch.distributed.checkpoint as dcp
from torch import nn
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate
from torch.distributed.tensor.parallel import ColwiseParallel, parallelize_module

import torchrepro
from torchrepro import distributed

variant = torchrepro.variant("broken", "fixed")
# Python 3.13 pickles a checkpoint's path under this module, which earlier Pythons lack.
sys.modules.setdefault("pathlib._local", sys.modules["pathlib"])


class Training:
    def __init__(self, is_sharded: bool = True) -> None:
        self.model = nn.Linear(4, 6, device=device)
        with torch.no_grad():
            for each in self.model.parameters():
                each.copy_(torch.arange(each.numel()).view(each.shape).cos())
        if is_sharded:
            mesh = init_device_mesh(device.type, (torch.distributed.get_world_size(),))
            parallelize_module(self.model, mesh, ColwiseParallel(output_layouts=Replicate()))
        self.optimizer = torch.optim.Adam(self.model.parameters(), lr=0.05)

    def train(self, steps: int) -> torch.Tensor:
        inputs = torch.arange(12.0, device=device).view(3, 4).sin()
        for _ in range(steps):
            self.optimizer.zero_grad()
            self.model(inputs).square().mean().backward()
            self.optimizer.step()
        outputs: torch.Tensor = self.model(inputs)
        return outputs.detach() + 0  # The addition waits for the ranks' outputs to be gathered.

    def state(self) -> dict[str, Any]:
        weights, moments = get_state_dict(self.model, self.optimizer)
        return {"model": weights, "optimizer": moments}


def write(folder: Path) -> None:
    training = Training()
    training.train(steps=3)
    dcp.save(training.state(), checkpoint_id=folder / "checkpoint")
    torchrepro.record("outputs after six steps", training.train(steps=3))


def read(folder: Path) -> None:
    training = Training()
    state = training.state()
    planner = dcp.DefaultLoadPlanner(allow_partial_load=variant == "fixed")
    dcp.load(state, checkpoint_id=folder / "checkpoint", planner=planner)
    set_state_dict(
        training.model,
        training.optimizer,
        model_state_dict=state["model"],
        optim_state_dict=state["optimizer"],
    )
    resumed = training.train(steps=3)
    torchrepro.record("outputs after six steps", resumed)
    reference = Training(is_sharded=False).train(steps=6)
    torchrepro.check_close("resumed as one process that never stopped", resumed, reference)


with distributed.process_group() as device:
    torchrepro.write_and_read(write, read)
