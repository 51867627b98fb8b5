"""What `eval` returns."""

from docmill.results import Result


class Outcome(Result):
    """One question's search."""

    line: int
    question: str
    document: str | None
    rank: int | None
    """Of the first right hit."""
    document_rank: int | None
    """Of the first hit from the labelled document, right or not."""
    first_document: str | None
    strength: float
    """What `ask` holds against its threshold."""
    milliseconds: float

    @property
    def reciprocal_rank(self) -> float:
        return 1 / self.rank if self.rank else 0.0


class Scores(Result):
    k: int
    questions: int
    """The answerable ones, over which `hit_rate` and `mrr` are means."""
    hit_rate: float
    mrr: float
    p50_ms: float
    p95_ms: float
    outcomes: list[Outcome]


class Difference(Result):
    """The second configuration's figure less the first's, with its 95% interval."""

    mean: float
    low: float
    high: float


class Comparison(Result):
    changes: dict[str, str]
    scores: Scores
    hit_rate: Difference
    mrr: Difference
    gained: int
    lost: int
    p_value: float
    """The chance of gains and losses this uneven, were both configurations as good."""


class Calibration(Result):
    threshold: float
    answered: float
    """The share of the questions whose passage was found that reach the threshold."""
    declined: float
    """The share of the unanswerable questions that do not."""


class Evaluation(Scores):
    misses: list[Outcome]
    """The worst first."""
    missing_documents: list[str]
    """Labelled, but not among the documents that this caller can search."""
    comparison: Comparison | None = None
    calibration: Calibration | None = None
    run_url: str | None = None
