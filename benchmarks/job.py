"""The job that every pipeline is given, and what it reports."""

from dataclasses import dataclass
from pathlib import Path

from benchmarks.measure import Cost


@dataclass(frozen=True)
class Job:
    documents: Path
    work: Path
    conninfo: str

    @property
    def home(self) -> Path:
        return self.work / "home"


@dataclass(frozen=True)
class Result:
    name: str
    cost: Cost
    rows: int | None = None
