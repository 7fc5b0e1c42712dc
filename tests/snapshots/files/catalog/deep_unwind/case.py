import torch

import torchrepro

depth = 500 if torchrepro.variant("broken", "fixed") == "broken" else 5
torchrepro.record("depth", torch.unwind(depth))
