"""A short script, as in a bug report: one forward and one backward pass."""

import torch

layer = torch.nn.TransformerEncoderLayer(32, 4, 64)
x = torch.randn(8, 2, 32, requires_grad=True)
layer(x).square().mean().backward()
assert x.grad is not None and x.grad.isfinite().all()
