"""Computes ONNX operators as they are emitted. A real export needs the onnx package."""

from collections.abc import Callable
from typing import Any

import torch

DTYPES = {1: torch.float32}  # The keys are ONNX's codes for data types.
OPERATORS: dict[str, Callable[..., torch.Tensor]] = {
    "Cast": lambda x, to_i: x.to(DTYPES[int(to_i)]),
    "Constant": lambda value_t: value_t,
    "Div": torch.div,
    "Shape": lambda x: torch.tensor(x.shape),
    "Slice": lambda x, start, end: x[int(start) : int(end)],
    "Sqrt": torch.sqrt,
}


class EagerGraph:
    def op(self, name: str, *inputs: torch.Tensor, **attributes: Any) -> torch.Tensor:
        return OPERATORS[name](*inputs, **attributes)
