import torch

torch.unwind(500)
