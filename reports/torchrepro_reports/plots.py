"""Places a plot's marks in per cent of its size, so that it fits any width without scaling."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

from torchrepro_reports.performance import UNBOUNDED, Contrast, Trend

MOST_POINTS = 120


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    is_logarithmic: bool = False

    def __call__(self, value: float) -> float:
        """Return the position of `value` in per cent, clamped to the axis."""
        scale = math.log if self.is_logarithmic else float
        inside = min(max(value, self.low), self.high)
        span = scale(self.high) - scale(self.low)
        return round(100 * (scale(inside) - scale(self.low)) / span, 2)

    @property
    def ticks(self) -> list[float]:
        if self.is_logarithmic and self.high / self.low > 3:
            factor = 2.0 ** math.ceil(math.log2(self.high / self.low) / 5)
            powers = (factor**power for power in range(-5, 6))
            return [tick for tick in powers if self.low <= tick <= self.high]
        rough = (self.high - self.low) / 4
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * each for each in (1, 2, 5, 10) if power * each >= rough)
        return [n * step for n in range(math.ceil(self.low / step), int(self.high / step) + 1)]


def ratio_axis(contrast: Contrast) -> Axis:
    """Return a logarithmic axis, on which twice as fast is as far from 1 as twice as slow."""
    values = [value for each in contrast.readings for value in (each["ratio"], *each["interval"])]
    bounded = [0.9, 1.1, *(value for value in values if 1 / UNBOUNDED < value < UNBOUNDED)]
    margin = (max(bounded) / min(bounded)) ** 0.08
    return Axis(min(bounded) / margin, max(bounded) * margin, is_logarithmic=True)


class History:
    """The plot of a trend's newest measurements, which are evenly spaced."""

    def __init__(self, trend: Trend) -> None:
        self.points: list[dict[str, Any]] = trend.record["points"][-MOST_POINTS:]
        self.x = Axis(-0.5, len(self.points) - 0.5)
        places = {point["id"]: place for place, point in enumerate(self.points)}
        self.shifts = [
            {**shift, "at": places[shift["first_after"]["id"]] - 0.5}
            for shift in trend.record["shifts"]
            if shift["last_before"]["id"] in places
        ]
        edges = [self.x.low, *(shift["at"] for shift in self.shifts), self.x.high]
        heights = [*(shift["from"] for shift in self.shifts), trend.record["level"]]
        self.levels = list(zip(edges, edges[1:], heights, strict=False))

        values = [*heights, *(point["value"] for point in self.points)]
        # One wide interval must not flatten all the rest.
        ends = [end for point in self.points for end in point["interval"] or []]
        values += [end for end in ends if min(values) / 2 <= end <= max(values) * 2]
        margin = max((max(values) - min(values)) * 0.1, max(values) * 0.05) or 1
        self._y = Axis(max(0, min(values) - margin), max(values) + margin)
        self.ticks = self._y.ticks

    def y(self, value: float) -> float:
        return round(100 - self._y(value), 2)
