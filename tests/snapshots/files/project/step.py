import torch

import torchrepro

torch.use_fake_gauges()
torchrepro.bench("step", lambda: torch.spend(torch.STEP_SECONDS))
