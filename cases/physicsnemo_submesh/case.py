"""A ShardTensor and a DTensor on two slices of one mesh make a graph that Inductor cannot lower."""

# This import registers ShardTensor's sum. PhysicsNeMo does that itself only if it sees a GPU.
import physicsnemo.domain_parallel.custom_ops  # type: ignore[import-not-found]  # noqa: F401
import torch
import torch.distributed as dist
from physicsnemo.domain_parallel import ShardTensor
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Shard, distribute_tensor

import torchrepro
from torchrepro import distributed, inductor

VARIANT = torchrepro.variant("broken", "fixed")


def loss_of(tokens: torch.Tensor, positions: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
    return ((tokens + positions) @ weight).square().sum()


@torch.compile(fullgraph=True, dynamic=False)
def sharded_loss(tokens: ShardTensor, positions: DTensor, weight: torch.Tensor) -> torch.Tensor:
    total: ShardTensor = loss_of(tokens, positions, weight)
    whole: torch.Tensor = total.full_tensor()
    return whole


def main(device: torch.device) -> None:
    shards = dist.get_world_size()
    mesh = init_device_mesh(device.type, (1, shards), mesh_dim_names=("data", "domain"))
    torch.manual_seed(0)  # Every rank draws the same values.
    tokens, positions, weight = (torch.randn(rows, 4).to(device) for rows in (16, 16, 4))

    model_mesh = mesh["domain"]
    # The fix is to use the same object. A second slice is equal, but is another object.
    data_mesh = model_mesh if VARIANT == "fixed" else mesh["domain"]

    sharded_positions = distribute_tensor(positions.clone(), model_mesh, [Shard(0)])
    sharded_positions.requires_grad_()
    shared_weight = weight.clone().requires_grad_()
    own_tokens = tokens.chunk(shards)[dist.get_rank()].clone()
    sharded_tokens = ShardTensor.from_local(own_tokens, data_mesh, [Shard(0)])

    loss = sharded_loss(sharded_tokens, sharded_positions, shared_weight)
    torch.autograd.backward(loss)

    eager_loss = loss_of(tokens, positions.requires_grad_(), weight.requires_grad_())
    torch.autograd.backward(eager_loss)
    assert isinstance(sharded_positions.grad, DTensor)
    torchrepro.check_close("loss", loss, eager_loss)
    torchrepro.check_close("weight gradient", shared_weight.grad, weight.grad)
    torchrepro.check_close(
        "position gradient", sharded_positions.grad.full_tensor(), positions.grad
    )


inductor.compile_quickly()
with distributed.process_group() as rank_device:
    main(rank_device)
