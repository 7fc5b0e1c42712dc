"""TorchRec evicts ids between two forward passes that share one backward pass."""

import torch
import torch.distributed as dist
import torchrec  # type: ignore[import-not-found]
from torch.distributed.optim import _apply_optimizer_in_backward
from torchrec.distributed import mc_embeddingbag, sharding_plan  # type: ignore[import-not-found]
from torchrec.modules import mc_embedding_modules, mc_modules  # type: ignore[import-not-found]

import torchrepro
from torchrepro import distributed

STEPS = 3
HELD = 8  # A shard holds this many ids.
NEW = 4  # Each step's second pass brings this many new ids to each shard.
IDS = HELD + STEPS * NEW  # Each shard sees this many ids. Those of rank r start at r * IDS.
WIDTH = 4
LEARNING_RATE = 0.125
INITIAL_VECTOR = torch.arange(WIDTH).cos()


def initialise(rows: torch.Tensor) -> torch.Tensor:
    """Give an id the same vector in any row, so that tables can be compared id by id."""
    return rows.detach().copy_(INITIAL_VECTOR)


def sharded_table(held: int, allow_in_place: bool, device: torch.device) -> torch.nn.Module:
    ranks = dist.get_world_size()
    rows = (held + 1) * ranks  # A shard's last row is for the ids that it does not hold.
    config = torchrec.EmbeddingBagConfig(
        name="table",
        feature_names=["ids"],
        num_embeddings=rows,
        embedding_dim=WIDTH,
        init_fn=initialise,
    )
    remapper = mc_modules.MCHManagedCollisionModule(
        zch_size=rows,
        device=device,
        eviction_policy=mc_modules.LRU_EvictionPolicy(),
        eviction_interval=1,
        input_hash_size=IDS * ranks,
    )
    table = mc_embedding_modules.ManagedCollisionEmbeddingBagCollection(
        torchrec.EmbeddingBagCollection([config], device=torch.device("meta")),
        mc_modules.ManagedCollisionCollection({"table": remapper}, [config]),
        allow_in_place_embed_weight_update=allow_in_place,
    )
    # This selects the fused kernel, which eviction needs.
    _apply_optimizer_in_backward(torch.optim.SGD, table.parameters(), {"lr": LEARNING_RATE})
    sharder = mc_embeddingbag.ManagedCollisionEmbeddingBagCollectionSharder()
    plan = sharding_plan.construct_module_sharding_plan(
        table,
        {"table": sharding_plan.row_wise()},
        sharder=sharder,
        local_size=ranks,
        world_size=ranks,
        device_type=device.type,
    )
    model: torch.nn.Module = torchrec.distributed.DistributedModelParallel(
        table,
        device=device,
        plan=torchrec.distributed.types.ShardingPlan({"": plan}),
        sharders=[sharder],
    )
    return model


def bags_of(first: int, end: int) -> torch.Tensor:
    """Return one bag in each row. A bag has one id from every shard."""
    return torch.arange(first, end).unsqueeze(1) + torch.arange(dist.get_world_size()) * IDS


def pool(model: torch.nn.Module, bags: torch.Tensor) -> torch.Tensor:
    features = torchrec.KeyedJaggedTensor(
        keys=["ids"], values=bags.flatten(), lengths=torch.full([len(bags)], bags.size(1))
    )
    pooled: torch.Tensor = model(features)[0].wait().values()
    return pooled


def loss_of(pooled: torch.Tensor, bags: torch.Tensor, rank: int) -> torch.Tensor:
    target = (bags[:, :1] * WIDTH + torch.arange(WIDTH) + rank).sin()
    return (pooled - target).square().sum()


def vectors_of(model: torch.nn.Module, ids: torch.Tensor) -> torch.Tensor:
    model.eval()  # In eval mode, a lookup evicts nothing.
    with torch.no_grad():
        vectors = pool(model, ids.unsqueeze(1))
    model.train()
    return vectors


def train_step(model: torch.nn.Module, reference: torch.Tensor, passes: list[torch.Tensor]) -> None:
    """Train the model and the reference, which is a local tensor of all ids, and compare them."""
    rank, ranks = dist.get_rank(), dist.get_world_size()
    loss = torch.stack([loss_of(pool(model, bags), bags, rank) for bags in passes]).sum()
    loss.backward()

    losses = torch.stack(
        [
            torch.stack([loss_of(reference[bags].sum(1), bags, each) for bags in passes]).sum()
            for each in range(ranks)
        ]
    )
    torchrepro.check_close("loss", loss, losses[rank])

    # TorchRec keeps no gradient for the table, so it is recovered from SGD's update.
    (gradient,) = torch.autograd.grad(losses.mean(), reference)
    held = passes[-1].flatten()
    applied = (reference.detach()[held] - vectors_of(model, held)) / LEARNING_RATE
    torchrepro.check_close("table gradient", applied, gradient[held])
    reference.detach().sub_(gradient, alpha=LEARNING_RATE)


def main(variant: str, device: torch.device) -> None:
    held = HELD + NEW if variant in ("fixed", "room_for_step_used") else HELD
    uses_oldest = variant == "fixed" or variant.endswith("_used")
    model = sharded_table(held, allow_in_place=variant != "broken", device=device)
    reference = INITIAL_VECTOR.repeat(IDS * dist.get_world_size(), 1).requires_grad_()
    # This first step fills the table, and makes its rows differ.
    train_step(model, reference, [bags_of(0, HELD)])

    for oldest in range(0, STEPS * NEW, NEW):
        # The second pass brings new ids, which evict the oldest. The first pass may use those.
        survivors = oldest + NEW
        first = bags_of(oldest if uses_oldest else survivors, oldest + HELD)
        train_step(model, reference, [first, bags_of(survivors, survivors + HELD)])


VARIANTS = ("broken", "fixed", "data_write", "data_write_used", "room_for_step_used")
with distributed.process_group() as device:
    main(torchrepro.variant(*VARIANTS), device)
