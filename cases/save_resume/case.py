"""Training is saved with torch.save, and resumed from what torch.load returns."""

from pathlib import Path
from typing import Any

import torch
from torch import nn
from torch.optim import lr_scheduler

import torchrepro

variant = torchrepro.variant("model", "pickled_model", "optimizer", "scheduler")
device = torchrepro.device()
inputs = torch.arange(24.0, device=device).view(6, 4).sin()


def new_training() -> dict[str, Any]:
    """Only what the variant saves has any state. No weight depends on a random stream."""
    model = nn.Sequential(nn.Linear(4, 5, bias=False), nn.BatchNorm1d(5), nn.Tanh()).to(device)
    nn.utils.vector_to_parameters(torch.arange(30.0, device=device).cos(), model.parameters())
    if variant.endswith("model"):
        return {"model": model}
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.05, weight_decay=0.3)
    if variant == "optimizer":
        return {"model": model, "optimizer": optimizer}
    phases = [
        lr_scheduler.LinearLR(optimizer, start_factor=0.25, total_iters=4),
        lr_scheduler.CosineAnnealingLR(optimizer, T_max=5),
    ]
    scheduler = lr_scheduler.SequentialLR(optimizer, phases, milestones=[4])
    return {"model": model, "optimizer": optimizer, "scheduler": scheduler}


def train(training: dict[str, Any], steps: int) -> dict[str, torch.Tensor]:
    model = training["model"]
    optimizer = training.get("optimizer") or torch.optim.SGD(model.parameters(), lr=0.05)
    for _ in range(steps):
        optimizer.zero_grad()
        (model(inputs) - inputs[:, :1]).square().mean().backward()
        optimizer.step()
        if "scheduler" in training:
            training["scheduler"].step()
    return dict(model.state_dict())


def write(folder: Path) -> None:
    training = new_training()
    train(training, steps=3)
    states = {name: each.state_dict() for name, each in training.items()}
    torch.save(training if variant == "pickled_model" else states, folder / "checkpoint.pt")
    torchrepro.record("first weights after six steps", train(training, steps=3)["0.weight"])


def read(folder: Path) -> None:
    if variant == "pickled_model":
        training = torch.load(folder / "checkpoint.pt", weights_only=False)
    else:
        training = new_training()
        for name, state in torch.load(folder / "checkpoint.pt").items():
            training[name].load_state_dict(state)
    resumed = train(training, steps=3)
    torchrepro.record("first weights after six steps", resumed["0.weight"])
    torchrepro.check_close("resumed as if never stopped", resumed, train(new_training(), steps=6))


torchrepro.write_and_read(write, read)
