"""The file that runs are added to, and the table of its medians."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.job import Result

BASELINE = "docmill"
COSTS = ("wall_seconds", "cpu_seconds", "peak_mb")


@dataclass(frozen=True)
class Figure:
    name: str
    walls: list[float]
    cpu_seconds: float
    peak_mb: float
    rows: int | None

    @property
    def wall_seconds(self) -> float:
        return median(self.walls)

    @property
    def ours(self) -> bool:
        return self.name.startswith(BASELINE)


def record(file: Path, workload: str, result: Result) -> None:
    cost = {name: round(getattr(result.cost, name), 3) for name in COSTS}
    run = {"workload": workload, "name": result.name, **cost, "rows": result.rows}
    runs = [*(json.loads(file.read_text()) if file.exists() else []), run]
    draft = file.with_name(f"{file.name}.new")
    draft.write_text("[\n" + ",\n".join(map(json.dumps, runs)) + "\n]\n")
    draft.replace(file)


def load(file: Path) -> dict[str, list[Figure]]:
    """Each workload's figures: whole jobs before unchanged re-runs, and the quickest first."""
    grouped: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for run in json.loads(file.read_text()):
        grouped[run["workload"]][run["name"]].append(run)
    return {
        workload: sorted(
            (_figure(name, runs) for name, runs in by_name.items()),
            key=lambda figure: (figure.rows is None, figure.wall_seconds),
        )
        for workload, by_name in grouped.items()
    }


def ratio(figure: Figure, figures: list[Figure]) -> str:
    """Its wall time over docmill's, for a whole job."""
    baseline = next((other for other in figures if other.name == BASELINE), None)
    if not baseline or figure.rows is None:
        return ""
    return f"{figure.wall_seconds / baseline.wall_seconds:.2f}x"


def tables(workloads: dict[str, list[Figure]]) -> str:
    lines = []
    for workload, figures in workloads.items():
        lines += [
            f"{workload}:\n",
            "| | Wall s | To docmill | Range | Runs | CPU s | Peak MB | Rows |",
            "|---|---|---|---|---|---|---|---|",
        ]
        lines += [
            f"| {figure.name} | {figure.wall_seconds:.2f} | {ratio(figure, figures)}"
            f" | {min(figure.walls):.2f}-{max(figure.walls):.2f} | {len(figure.walls)}"
            f" | {figure.cpu_seconds:.1f} | {figure.peak_mb:,.0f}"
            f" | {f'{figure.rows:,}' if figure.rows else ''} |"
            for figure in figures
        ]
        lines.append("")
    return "\n".join(lines)


def _figure(name: str, runs: list[Any]) -> Figure:
    walls, cpus, peaks = ([run[cost] for run in runs] for cost in COSTS)
    return Figure(name, walls, median(cpus), median(peaks), runs[-1]["rows"])
