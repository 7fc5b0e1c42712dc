import torch

print("half:", torch.scale(2))
