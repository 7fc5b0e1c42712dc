import os
import signal
import sys

import torch

import torchrepro

variant = torchrepro.variant("raises", "wrong", "crashes", "fixed", "undocumented")
print(f"rank {os.environ['RANK']} runs {variant}: {os.environ['GREETING']}", flush=True)
torchrepro.record("arguments", sys.argv[2:])
torchrepro.record("greeting", os.environ["GREETING"])
torchrepro.record("preloaded", "colorsys" in sys.modules)

if variant in ("raises", "undocumented") and os.environ["RANK"] == "0":
    torch.pair(["a", "b"], [0.5])
if variant == "crashes":
    print("giving up", flush=True)
    signal.raise_signal(signal.SIGTERM)
torchrepro.check("half", variant != "wrong" or torch.scale(2) == 1)
