import torch

import torchrepro

half = torch.scale(2) if torchrepro.variant("broken", "fixed") == "broken" else 2 / 2
torchrepro.check("half", half == 1, f"got {half}")
