"""A small diffusion transformer. Tokens come first in every shape, so that they can be sharded."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.distributed.tensor import DTensor, Partial, Replicate

PATCH = 16  # Each token has this many numbers.
HEADS = 4


@dataclass(frozen=True)
class Size:
    tokens: int
    batch: int
    width: int
    depth: int


def attend(query: Tensor, keys_and_values: Tensor) -> Tensor:
    """A rank's own tokens attend to those of the whole domain."""
    if isinstance(query, DTensor):
        assert isinstance(keys_and_values, DTensor)
        everyones = keys_and_values.redistribute(placements=[Replicate()])
        own = attend(query.to_local(), everyones.to_local(grad_placements=[Partial()]))
        return DTensor.from_local(own, query.device_mesh, query.placements)
    q, k, v = (
        each.unflatten(2, (HEADS, -1)).permute(1, 2, 0, 3)
        for each in (query, *keys_and_values.chunk(2, dim=2))
    )
    return F.scaled_dot_product_attention(q, k, v).permute(2, 0, 1, 3).flatten(2).contiguous()


def modulated(x: Tensor, shift: Tensor, scale: Tensor) -> Tensor:
    return F.layer_norm(x, x.shape[-1:]) * (1 + scale) + shift


class Block(nn.Module):
    """Attention and an MLP, each shifted, scaled and gated by the level of noise."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.modulation = nn.Sequential(nn.SiLU(), nn.Linear(width, 6 * width))
        self.query = nn.Linear(width, width)
        self.keys_and_values = nn.Linear(width, 2 * width)
        self.mix = nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU("tanh"), nn.Linear(4 * width, width)
        )

    def forward(self, x: Tensor, condition: Tensor) -> Tensor:
        shift, scale, gate, mlp_shift, mlp_scale, mlp_gate = self.modulation(condition).chunk(6, 1)
        normal = modulated(x, shift, scale)
        x = x + gate * self.mix(attend(self.query(normal), self.keys_and_values(normal)))
        x = x + mlp_gate * self.mlp(modulated(x, mlp_shift, mlp_scale))
        return x


class DiffusionTransformer(nn.Module):
    """Predicts the noise in patches that have been given their positions."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.embed = nn.Linear(PATCH, size.width)
        self.embed_level = nn.Sequential(
            nn.Linear(PATCH, size.width), nn.SiLU(), nn.Linear(size.width, size.width)
        )
        self.blocks = nn.ModuleList(Block(size.width) for _ in range(size.depth))
        self.head = nn.Linear(size.width, PATCH)

    def forward(self, patches: Tensor, level: Tensor) -> Tensor:
        x, condition = self.embed(patches), self.embed_level(level)
        for block in self.blocks:
            x = block(x, condition)
        noise: Tensor = self.head(x).clone()  # FSDP2 warns if the output is a view.
        return noise


def waves(places: Tensor) -> Tensor:
    return torch.cos(places.unsqueeze(-1) * torch.arange(1, PATCH + 1))


def draw_batch(size: Size) -> tuple[Tensor, Tensor, Tensor]:
    """Return noisy patches, their level of noise, and the noise to be found in them."""
    position = waves(torch.linspace(0, 3, size.tokens)).unsqueeze(1)
    clean = position * torch.randn(size.batch, 1)
    level = torch.rand(size.batch, 1)
    noise = torch.randn(clean.shape)
    return (1 - level).sqrt() * clean + level.sqrt() * noise + position, waves(level[:, 0]), noise
