"""A sharded weight is saved as a distributed checkpoint, and loaded on any number of ranks."""

import sys
from pathlib import Path

import torch
import torch.distributed.checkpoint as dcp
from torch.distributed.tensor import DTensor, Shard, distribute_tensor, init_device_mesh

import torchrepro
from torchrepro import distributed

torchrepro.variant("resharded")
# Python 3.13 pickles a checkpoint's path under this module, which earlier Pythons lack.
sys.modules.setdefault("pathlib._local", sys.modules["pathlib"])
weight = torch.arange(24.0).view(6, 4).cos()


def sharded(tensor: torch.Tensor, dimension: int) -> DTensor:
    mesh = init_device_mesh(device.type, (torch.distributed.get_world_size(),))
    return distribute_tensor(tensor, mesh, [Shard(dimension)])


def write(folder: Path) -> None:
    dcp.save({"weight": sharded(weight, 0)}, checkpoint_id=folder / "checkpoint")
    torchrepro.record("weight", weight)


def read(folder: Path) -> None:
    reader = dcp.FileSystemReader(folder / "checkpoint")
    reader.read_metadata()  # From 2.9, dcp.load hides why it could not read the index.
    state = {"weight": sharded(torch.zeros(6, 4), 1)}
    dcp.load(state, storage_reader=reader)
    loaded = state["weight"].full_tensor().cpu()
    torchrepro.record("weight", loaded)
    torchrepro.check_close("the columns make up the saved rows", loaded, weight)


with distributed.process_group() as device:
    torchrepro.write_and_read(write, read)
