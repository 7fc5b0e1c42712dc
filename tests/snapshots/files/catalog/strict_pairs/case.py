import os

import torch

import torchrepro

variant = torchrepro.variant("broken", "fixed")
# Only the last rank fails, so that the root cause is always the same one.
is_last = int(os.environ["RANK"]) == int(os.environ["WORLD_SIZE"]) - 1
rates = [0.5] if variant == "broken" and is_last else [0.5, 0.25]
print("pairing", len(rates), "rates")
pairs = torch.pair(["a", "b"], rates)
torchrepro.check("first pair", pairs[0] == ("a", 0.5))
