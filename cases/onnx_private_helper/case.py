"""A private helper of the TorchScript ONNX exporter has moved."""

import torch

import torchrepro
from eager_graph import EagerGraph

# mypy: disable-error-code="attr-defined, arg-type"
variant = torchrepro.variant("broken", "fixed", "new_path")

if variant == "broken":
    from torch.onnx.symbolic_opset14 import _attention_scale
elif variant == "fixed":
    try:
        from torch.onnx._internal.torchscript_exporter.symbolic_opset14 import _attention_scale
    except ImportError:
        from torch.onnx.symbolic_opset14 import _attention_scale
else:
    from torch.onnx._internal.torchscript_exporter.symbolic_opset14 import _attention_scale

query = torch.zeros(2, 3, 16)
scale = _attention_scale(EagerGraph(), query)
torchrepro.check_close("attention's scale", scale, torch.tensor([16**-0.5]))
