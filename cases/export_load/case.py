"""A model is saved with torch.export, and run after torch.export.load."""

from pathlib import Path

import torch
from torch import nn

import torchrepro

variant = torchrepro.variant("static", "dynamic")
device = torchrepro.device()
model = nn.Sequential(nn.Linear(4, 5), nn.LayerNorm(5), nn.GELU(), nn.Linear(5, 2)).to(device)
with torch.no_grad():
    for each in model.parameters():
        each.copy_(torch.arange(each.numel()).view(each.shape).cos())
inputs = torch.arange(24.0, device=device).view(6, 4).sin()


def write(folder: Path) -> None:
    if variant == "static":
        program = torch.export.export(model, (inputs,))
    else:
        batch = {0: torch.export.Dim("batch")}
        program = torch.export.export(model, (inputs[:3].clone(),), dynamic_shapes=(batch,))
    torch.export.save(program, folder / "model.pt2")
    torchrepro.record("outputs", model(inputs))


def read(folder: Path) -> None:
    outputs = torch.export.load(folder / "model.pt2").module()(inputs)
    torchrepro.record("outputs", outputs)
    torchrepro.check_close("the loaded program computes what eager does", outputs, model(inputs))


torchrepro.write_and_read(write, read)
