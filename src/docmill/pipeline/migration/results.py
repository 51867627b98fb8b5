"""What `migrate` is asked to do, and what it returns."""

from typing import Literal

from pydantic import Field

from docmill.results import Problem, Result

MigrationAction = Literal["run", "rollback", "drop", "cancel", "status"]
Outcome = Literal[
    "migrated",
    "rolled_back",
    "dropped",
    "cancelled",
    "unchanged",
    "rejected",
    "incomplete",
    "paused",
]


class GenerationStatus(Result):
    id: int
    state: Literal["active", "next", "previous", "old"]
    embedder: str
    dimensions: int | None
    chunking: str
    block_tokens: int
    lacking: int
    """Live documents that it does not hold."""


class GateScore(Result):
    hit_rate: float
    mrr: float


class TenantMigration(Result):
    tenant: str
    outcome: Outcome = "unchanged"
    detail: str | None = None
    indexed: int = 0
    embedded: int = 0
    failures: list[Problem] = Field(default_factory=list)
    before: GateScore | None = None
    after: GateScore | None = None
    """The question set's scores on the generation that was active, and on the new one."""
    running: bool = False
    """Whether some process is migrating the tenant now."""
    generations: list[GenerationStatus] = Field(default_factory=list)


class MigrationReport(Result):
    tenants: list[TenantMigration]
    run_url: str | None = None

    @property
    def held_back(self) -> list[TenantMigration]:
        return [t for t in self.tenants if t.outcome in ("rejected", "incomplete", "paused")]
