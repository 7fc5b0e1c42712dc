import torch

torch.unwind(500)
torch.pair(["a", "b"], [0.5])
