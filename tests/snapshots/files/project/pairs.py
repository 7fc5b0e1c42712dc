import torch

print("pairing")
torch.pair(["a", "b"], [0.5])
