"""A model is saved as TorchScript, and run after torch.jit.load."""

from pathlib import Path

import torch
from torch import nn

import torchrepro

variant = torchrepro.variant("scripted", "traced")
device = torchrepro.device()
model = nn.TransformerEncoderLayer(4, nhead=2, dim_feedforward=8, dropout=0.0, device=device).eval()
with torch.no_grad():
    for each in model.parameters():
        each.copy_(torch.arange(each.numel()).view(each.shape).cos())
inputs = torch.arange(24.0, device=device).view(3, 2, 4).sin()


def write(folder: Path) -> None:
    program = torch.jit.script(model) if variant == "scripted" else torch.jit.trace(model, inputs)
    torch.jit.save(program, folder / "model.pt")
    torchrepro.record("outputs", model(inputs))


def read(folder: Path) -> None:
    outputs = torch.jit.load(folder / "model.pt")(inputs)
    torchrepro.record("outputs", outputs)
    torchrepro.check_close("the loaded program computes what eager does", outputs, model(inputs))


torchrepro.write_and_read(write, read)
