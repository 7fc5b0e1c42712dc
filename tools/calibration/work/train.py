"""A training loop with no marks. It sums the gradients of 20 batches for each update.

In the install that SLOWER_IN names it sums 21. The update itself is a small part of a step.
"""

import os
import sys

import torch
from torch import nn

BATCHES = 21 if sys.prefix == os.environ.get("SLOWER_IN") else 20

torch.set_num_threads(1)  # A case has one thread too.
torch.manual_seed(0)
model = nn.Sequential(nn.Linear(64, 128), nn.GELU(), nn.LayerNorm(128), nn.Linear(128, 10))
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4)
inputs, labels = torch.randn(64, 64), torch.randint(10, [64])

for _ in range(1000):
    optimizer.zero_grad()
    for _ in range(BATCHES):
        nn.functional.cross_entropy(model(inputs), labels).backward()
    optimizer.step()
