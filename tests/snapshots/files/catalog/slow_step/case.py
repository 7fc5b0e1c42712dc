import torch

import torchrepro

torch.use_fake_gauges()
seconds = torch.STEP_SECONDS if torchrepro.variant("broken", "fixed") == "broken" else 0.125
torchrepro.bench("step", lambda: torch.spend(seconds))
