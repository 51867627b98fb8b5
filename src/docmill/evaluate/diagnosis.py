"""Why questions were missed."""

from collections.abc import Sequence

from docmill.db import reports
from docmill.errors import UsageError
from docmill.evaluate.judging import is_named
from docmill.evaluate.questions import Question
from docmill.evaluate.results import Outcome
from docmill.runtime import Runtime
from docmill.search.request import Query


def missing_documents(runtime: Runtime, questions: Sequence[Question], query: Query) -> list[str]:
    """The labels that name nothing this caller can search. With nothing at all, an error."""
    with runtime.database.connection() as connection:
        documents = reports.documents(connection, query.tenant, runtime.recipe)
    names = [
        document.document
        for document in documents
        if document.blocks and (not document.roles or set(document.roles) & set(query.roles))
    ]
    if not names:
        raise UsageError(f"Tenant {query.tenant} has no documents that these roles may search.")
    labels = {question.document for question in questions if question.document} - set(names)
    return sorted(label for label in labels if not any(is_named(name, label) for name in names))


def worst_misses(outcomes: Sequence[Outcome], missing: Sequence[str]) -> list[Outcome]:
    """Those that never reached their document come first, and of those the most confident."""
    excused = {None, *missing}
    misses = [each for each in outcomes if not each.rank and each.document not in excused]
    return sorted(misses, key=lambda miss: (miss.document_rank is not None, -miss.strength))
