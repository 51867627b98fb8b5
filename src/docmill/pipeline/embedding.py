"""Seeing to it that texts have vectors, paying for each once."""

from collections.abc import Callable, Mapping
from uuid import UUID

from docmill.db import vectors
from docmill.db.vectors import Table
from docmill.embed.base import Vectors
from docmill.embed.sending import Sender
from docmill.errors import DocumentFault, Outage, PassingFault
from docmill.pipeline.run import Run
from docmill.pipeline.target import Target

VECTORS_A_WRITE = 512


def ensure(
    run: Run,
    target: Target,
    texts: Mapping[UUID, str],
    table: Table = "vectors",
    on_batch: Callable[[int], None] = lambda _: None,
) -> None:
    space = target.generation.space_id
    wanted = {(table, space, text_hash) for text_hash in texts}
    while wanted:
        with run.turns.take(wanted) as ours:
            hashes = [text_hash for _, _, text_hash in ours]
            with run.database.connection() as connection:
                missing = vectors.missing(connection, target.generation, hashes, table)
            _embed(
                run, target, {h: text for h, text in texts.items() if h in missing}, table, on_batch
            )
        wanted -= ours


def probe(sender: Sender) -> int:
    """The embedder's dimensions. If it fails on a harmless word, the fault is no document's."""
    try:
        [(_, [vector])] = sender.send(["docmill"])
    except (PassingFault, DocumentFault) as fault:
        raise Outage(f"The embedder fails on every request. {fault}") from None
    return len(vector)


def _embed(
    run: Run, target: Target, texts: dict[UUID, str], table: Table, on_batch: Callable[[int], None]
) -> None:
    hashes = list(texts)
    unsaved: dict[UUID, Vectors] = {}

    def save() -> None:
        if unsaved:
            with run.database.transaction() as connection:
                vectors.add(connection, target.generation, unsaved, table)
            run.paid_for.update(unsaved)
            run.count_tokens("tokens_embedded", (texts[text_hash] for text_hash in unsaved))
            unsaved.clear()

    try:
        for indices, batch in target.sender.send(list(texts.values())):
            unsaved.update(zip((hashes[at] for at in indices), batch, strict=True))
            run.count(embedded=len(indices))
            on_batch(len(indices))
            if target.remote or len(unsaved) >= VECTORS_A_WRITE:
                save()
    finally:
        save()  # what was paid for is kept, whatever became of the rest
