"""Reads the comparisons and histories that `bench` has stored, with the harness's verdicts."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from torchrepro_reports.cells import age_of, place_of

UNBOUNDED = 1e8
WORSE = ("slower", "more")


def quantity(value: float, measure: str, is_ratio: bool = False) -> str:
    if is_ratio:
        return "unbounded" if value > UNBOUNDED else f"{value:.3g}\u00d7"
    if measure.endswith("memory"):
        return f"{value / 1e6:,.0f} MB"
    if not measure.endswith("time"):
        return f"{value:.3g}"
    for unit in ("s", "ms", "\u00b5s"):
        if value >= 0.9995 or value == 0:
            return f"{value:.3g} {unit}" if value < 999 else f"{value:,.0f} {unit}"
        value *= 1000
    return f"{value:.3g} ns"


@dataclass(frozen=True)
class Contrast:
    """The newest comparison, on each version, of one benchmark with one baseline."""

    case: str
    title: str
    machine: str
    is_across_versions: bool
    readings: list[dict[str, Any]]  # The oldest version comes first.


@dataclass(frozen=True)
class Trend:
    record: dict[str, Any]  # This is as in `history --json`, with each point's `interval` added.

    @property
    def title(self) -> str:
        return f"{self.record['title']}: {self.record['name']}, {self.record['measure']}"

    def text(self, value: float) -> str:
        return quantity(value, self.record["measure"], self.record["is_ratio"])

    @property
    def state(self) -> str:
        level = self.text(self.record["level"])
        if self.record["above_baseline"] is None:
            return f"{level}; the history is too short to judge"
        if self.record["above_baseline"]:
            return f"{level}, above its baseline of {self.text(self.record['baseline'])}"
        return f"{level}, at its baseline"


@dataclass(frozen=True)
class Cost:
    case: str
    subject: str
    finding: str


def contrasts_in(readings: list[dict[str, Any]]) -> list[Contrast]:
    groups: dict[tuple[str, str, str, bool], dict[str, dict[str, Any]]] = defaultdict(dict)
    for reading in readings:
        if len(reading["sides"]) != 2 or reading["ratio"] is None:
            continue
        base, other = reading["sides"]
        across = base["variant"] == other["variant"]
        against = f"torch {base['label']}" if across else base["variant"]
        place = place_of(reading["device"], reading["ranks"])
        title = f"{reading['case']} {other['variant']}".strip()
        title += f": {reading['name']} against {against}, {place}"
        key = reading["case"], title, reading["machine"]["name"], across
        groups[key][other["label"] if across else other["torch"]] = reading
    return [
        Contrast(*key, [{**group[label], "label": label} for label in sorted(group, key=age_of)])
        for key, group in sorted(groups.items())
    ]


def trends_in(trends: list[dict[str, Any]], readings: list[dict[str, Any]]) -> list[Trend]:
    """Keep each benchmark's time, and any other measure that has shifted."""
    measures = {reading["id"]: reading["measures"] for reading in readings}
    kept = []
    for trend in trends:
        is_in_a_contrast = trend["is_ratio"] and len(trend["points"]) == 1
        if is_in_a_contrast or not (trend["measure"] == "time" or trend["shifts"]):
            continue
        points = [
            {**point, "interval": measures[point["id"]][trend["measure"]]["interval"]}
            for point in trend["points"]
        ]
        kept.append(Trend({**trend, "points": points}))
    return kept


def costs_in(contrasts: list[Contrast], trends: list[Trend], since: str) -> list[Cost]:
    """Return the trends above their baseline, and the comparisons `since` then that cost more."""
    costs = [Cost(t.record["case"], t.title, t.state) for t in trends if t.record["above_baseline"]]
    for contrast in contrasts:
        for reading in (each for each in contrast.readings if each["date"] >= since):
            worse = [
                f"{name} {quantity(measure['ratio'], name, True)}"
                for name, measure in reading["measures"].items()
                if measure["verdict"] in WORSE
            ]
            if worse:
                finding = f"on {reading['label']}: {', '.join(worse)}"
                costs.append(Cost(contrast.case, contrast.title, finding))
    return costs
