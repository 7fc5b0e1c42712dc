import torch

import torchrepro

torchrepro.record("half", torch.scale(2))
