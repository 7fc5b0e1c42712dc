"""A Python number that is added to a partial sum is added once for each rank."""

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Replicate, Shard, distribute_tensor

import torchrepro
from torchrepro import distributed


def main(variant: str, device: torch.device) -> None:
    mesh = init_device_mesh(device.type, (dist.get_world_size(),))
    values = torch.arange(8.0, device=device)
    total = distribute_tensor(values, mesh, [Shard(0)]).sum()  # Each rank holds a partial sum.
    assert isinstance(total, DTensor)

    if variant == "broken":
        result = total + 10
    elif variant == "fixed":
        result = total.redistribute(placements=[Replicate()]) + 10
    else:
        result = total + 10 / mesh.size()

    assert isinstance(result, DTensor)
    actual = result.full_tensor().item()
    torchrepro.record("28 + 10", actual)
    torchrepro.check_close("a number is added once to a partial sum", actual, 38.0)


with distributed.process_group() as device:
    main(torchrepro.variant("broken", "fixed", "divided"), device)
