"""What the verbs return. `--json` prints these as they are."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import BaseModel, ConfigDict, computed_field


class Result(BaseModel):
    # A command uses one of these, and should not pay at start-up for the rest.
    model_config = ConfigDict(defer_build=True)


class Problem(Result):
    document: str
    cause: str


class IngestReport(Result):
    seen: int = 0
    indexed: int = 0
    unchanged: int = 0
    removed: int = 0
    skipped: int = 0
    failed: int = 0
    parsed: int = 0
    """Files really parsed."""
    embedded: int = 0
    """Block texts really embedded."""
    pages_sent: int = 0
    """To other parsers. A file without pages counts as one."""
    tokens: int = 0
    """Read and written by chat and vision models, by the vendor's count."""
    waiting: int = 0
    """Files left for the next run, because of what `paused` names."""
    paused: str | None = None
    withheld: int = 0
    """Removals not made, because their source was empty, missing or only partly listed."""
    failures: list[Problem] = []
    skips: list[Problem] = []
    unlisted: list[Problem] = []
    """Folders that could not be read."""
    run_url: str | None = None

    def add(self, other: "IngestReport") -> None:
        """Counts in another tenant's part of the same run."""
        for name, value in other:
            mine = getattr(self, name)
            setattr(self, name, mine + value if isinstance(value, int | list) else mine or value)


class Progress(Result):
    """How far a run has come."""

    due: int = 0
    indexed: int = 0
    failed: int = 0
    parsed: int = 0
    embedded: int = 0
    pages_sent: int = 0
    tokens: int = 0


class RunOutcome(Result):
    """What one flow run really did."""

    parsed: int = 0
    embedded: int = 0
    pages_sent: int = 0
    tokens: int = 0
    paused: str | None = None
    url: str | None = None

    @classmethod
    def of(cls, result: object) -> "RunOutcome":
        """A failed run's result is either an outcome or the error that ended it."""
        if isinstance(result, BaseException):
            raise result
        return cls.model_validate(result)


class PageBox(Result):
    """In points from the top left of the page."""

    page: int
    x0: float
    y0: float
    x1: float
    y1: float


class ReferenceTarget(Result):
    """The block at which a clause or an attachment begins."""

    block_id: str
    document: str
    document_id: UUID
    heading_path: list[str]
    page_start: int | None


class Reference(Result):
    text: str
    targets: list[ReferenceTarget]
    """Empty if there is none that the caller may read."""


class Hit(Result):
    id: str
    uri: str
    document: str
    document_id: UUID
    version: int
    type: str
    text: str
    heading_path: list[str]
    section: int
    page_start: int | None
    page_end: int | None
    boxes: list[PageBox]
    payload: dict[str, Any]
    previous: str | None
    next: str | None
    score: float | None = None
    """Orders the hits of one query, and means nothing across queries."""
    similarity: float | None = None
    """The cosine between the block's vector and the query's."""
    before: list["Hit"] = []
    after: list["Hit"] = []
    """Its neighbours in reading order, if they were asked for."""
    references: list[Reference] = []
    """Filled where a whole document's blocks are shown."""
    sources: list[str] = []
    """The ids of the blocks that a derived block is made from."""
    source_blocks: list["Hit"] = []
    """Those blocks, if neighbours were asked for."""


class SearchResult(Result):
    query: str
    hits: list[Hit]
    warning: str | None = None


class DocumentStatus(Result):
    id: UUID
    document: str
    uri: str
    status: str
    version: int
    """The latest one tried. `live_version` is the one that answers."""
    live_version: int | None
    blocks: int
    roles: list[str] | None
    error: str | None
    attempts: int
    dead_letter: bool
    flags: list[dict[str, str]]
    checks: dict[str, bool]
    outdated: bool
    removed: bool


class Status(Result):
    tenant: str
    embedder: str | None
    prefect_url: str | None
    documents: list[DocumentStatus]


class Version(Result):
    version: int
    sha256: str | None
    error: str | None
    flow_run: UUID | None
    finished_at: datetime


class Step(Result):
    """One line of a document's timeline."""

    at: datetime
    stage: str
    version: int
    correlation: UUID
    detail: str | None


class DocumentDetail(Result):
    document: DocumentStatus
    versions: list[Version]
    timeline: list[Step]
    blocks: list[Hit]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def summary(self) -> str | None:
        written = (b for b in self.blocks if b.sources and b.payload["kind"] == "summary")
        return next((block.text for block in written), None)


class Finding(Result):
    """One line of `doctor`."""

    subject: str
    ok: bool
    detail: str
