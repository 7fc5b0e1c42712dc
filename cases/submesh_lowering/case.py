"""Slicing a DeviceMesh a second time breaks the next graph that Inductor compiles."""

from collections.abc import Callable

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import DeviceMesh, init_device_mesh
from torch.distributed.tensor import DTensor, Replicate, Shard

import torchrepro
from torchrepro import distributed, inductor

VARIANT = torchrepro.variant("broken", "fixed", "dynamo_reset")
ROWS_PER_RANK = 4  # With one shape for every rank count, the cells share their compiled kernels.
Penalty = Callable[[torch.Tensor], torch.Tensor]


class Meshes:
    """The ranks form a mesh of data-parallel replicas by domain shards: 1x1, 1x2 or 2x2."""

    def __init__(self, device: torch.device) -> None:
        shards = min(dist.get_world_size(), 2)
        shape = (dist.get_world_size() // shards, shards)
        self.whole = init_device_mesh(device.type, shape, mesh_dim_names=("data", "domain"))
        self.sliced_once = self.whole["domain"]

    def domain(self) -> DeviceMesh:
        if VARIANT == "fixed":
            return self.sliced_once  # The fix is to return the same object every time.
        return self.whole["domain"]  # This equals the last slice, but is a new object.


def train_phase(meshes: Meshes, weight: DTensor, batch: torch.Tensor, penalty: Penalty) -> None:
    """Compile a new loss function for this phase, and check one step's loss and gradient."""
    if VARIANT == "dynamo_reset":
        torch.compiler.reset()  # This does not help: the stale mesh is in DTensor's cache.

    @torch.compile(fullgraph=True, dynamic=False)
    def sharded_loss(x: DTensor, w: DTensor) -> torch.Tensor:
        total: DTensor = penalty(x @ w).sum()  # type: ignore[assignment]
        return total.full_tensor()

    rows = batch.chunk(dist.get_world_size())[dist.get_rank()].clone()

    def step() -> torch.Tensor:
        weight.grad = None
        loss = sharded_loss(DTensor.from_local(rows, meshes.domain(), [Shard(0)]), weight)
        torch.autograd.backward(loss)
        return loss

    loss = torchrepro.bench(f"{penalty.__name__} step", step)

    assert isinstance(weight.grad, DTensor)
    loss, gradient = loss.detach().clone(), weight.grad.full_tensor().clone()
    for replica_share in (loss, gradient):
        dist.all_reduce(replica_share, group=meshes.whole.get_group("data"))

    eager_weight = weight.to_local().detach().requires_grad_()
    eager_loss = penalty(batch @ eager_weight).sum()
    torchrepro.check_close("loss", loss, eager_loss)
    torchrepro.check_close("gradient", gradient, torch.autograd.grad(eager_loss, eager_weight)[0])


def main(device: torch.device) -> None:
    meshes = Meshes(device)
    torch.manual_seed(0)  # Every rank draws the same weight and batches.
    initial = torch.randn(4, 4).to(device)
    weight = DTensor.from_local(initial, meshes.domain(), [Replicate()])
    weight.requires_grad_()
    # Both phases multiply x by w, so the second reuses the sharding that the first cached.
    for penalty in (torch.square, torch.abs):
        batch = torch.randn(ROWS_PER_RANK * dist.get_world_size(), 4).to(device)
        train_phase(meshes, weight, batch, penalty)


inductor.compile_quickly()
with distributed.process_group() as rank_device:
    main(rank_device)
