"""References between documents. They are joined when read, so arrivals come in any order."""

import json
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import Any, NamedTuple
from uuid import UUID

from docmill.blocks import Links
from docmill.db.connection import Connection
from docmill.db.reader import Reader
from docmill.results import Hit, Reference, ReferenceTarget

MOST_TARGETS = 3

SAVE = """
    WITH given AS (
        SELECT id, docmill.bundle_key(%(generation)s, d) AS bundle, anchors, wants
        FROM jsonb_to_recordset(%(links)s) AS given (id uuid, anchors jsonb, wants jsonb)
        JOIN docmill.documents d USING (id)
    ), offered AS (
        INSERT INTO docmill.anchors
        SELECT %(generation)s, id, bundle, a ->> 0, (a -> 1)::integer, (a -> 2)::integer, a -> 3
        FROM given, jsonb_array_elements(anchors) a)
    INSERT INTO docmill.wants
    SELECT %(generation)s, id, bundle, ordinal, w ->> 0,
           ARRAY(SELECT jsonb_array_elements_text(w -> 1))
    FROM given, jsonb_array_elements(wants) WITH ORDINALITY AS listed (w, ordinal)"""

OWN = """SELECT document_id, first_position, version FROM docmill.placements
         WHERE generation_id = %(generation)s AND document_id = ANY (%(documents)s::uuid[])"""

ANCHORS = """
    SELECT source.id, wanted.label, wanted.clause, d.name, p.first_position,
           a.start, a.stop, (a.clauses -> wanted.clause)::integer
    FROM unnest(%(documents)s::uuid[], %(labels)s::text[], %(clauses)s::text[])
         AS wanted (document, label, clause)
    JOIN docmill.documents source ON source.id = wanted.document,
    LATERAL (SELECT * FROM docmill.anchors
             WHERE bundle = docmill.bundle_key(%(generation)s, source) AND label = wanted.label
             OFFSET 0) a
    JOIN docmill.placements p USING (generation_id, document_id)
    JOIN docmill.documents d ON d.id = a.document_id
    ORDER BY d.name, d.id"""


class Lead(NamedTuple):
    """A reference, and the positions that each of its targets covers."""

    text: str
    targets: list[range]


def save(connection: Connection, generation: int, links: Mapping[UUID, Links]) -> None:
    """The rows go when their documents' placements do."""
    if rows := [{"id": str(id), **held._asdict()} for id, held in links.items() if any(held)]:
        connection.execute(SAVE, {"generation": generation, "links": json.dumps(rows)})


def leads(reader: Reader, hits: Sequence[Hit]) -> list[list[Lead]]:
    """For each hit, in the reader's snapshot and under its row security."""
    held = [(hit, r) for hit in hits for r in hit.payload.get("references", ())]
    placed = reader.rows(OWN, documents=list({hit.document_id for hit, _ in held}))
    own = {(document, version): first for document, first, version in placed}
    wanted = {(hit.document_id, a, r["clause"]) for hit, r in held for a in r.get("anchors", ())}
    offers: dict[tuple[UUID, str, str], list[tuple[str, range]]] = {key: [] for key in wanted}
    if wanted:
        documents, labels, clauses = map(list, zip(*wanted, strict=True))
        rows = reader.rows(ANCHORS, documents=documents, labels=labels, clauses=clauses)
        for source, label, clause, name, first, start, stop, at in rows:
            start, stop = (start, stop) if at is None else (at, at + 1)
            if start < stop:
                offers[source, label, clause].append(
                    (name.lower(), range(first + start, first + stop))
                )

    def targets(hit: Hit, reference: dict[str, Any]) -> list[range]:
        if (base := own.get((hit.document_id, hit.version))) is None:
            return []  # replaced or hidden since the hit was read
        if "blocks" in reference:
            return [range(*(base + at for at in reference["blocks"]))]
        offered = (offers[hit.document_id, a, reference["clause"]] for a in reference["anchors"])
        return _nearest(hit.document.lower(), next(filter(None, offered), []))

    return [
        [Lead(r["text"], targets(hit, r)) for r in hit.payload.get("references", ())]
        for hit in hits
    ]


def blocks_with_references(reader: Reader, document: UUID) -> list[Hit]:
    blocks = reader.blocks_of(document)
    found = leads(reader, blocks)
    starts = reader.blocks(list({t.start for some in found for lead in some for t in lead.targets}))
    for block, some in zip(blocks, found, strict=True):
        block.payload.pop("references", None)
        block.references = [
            Reference(text=text, targets=[_target(starts[target.start]) for target in targets])
            for text, targets in some
        ]
    return blocks


def _nearest(source: str, offers: list[tuple[str, range]]) -> list[range]:
    """Of acme_exhibit_a and zeta_exhibit_a, acme_contract means the first. Many alike are none."""
    shared = [len(commonprefix([source, name])) for name, _ in offers]  # noqa: RUF071
    most = max(shared, default=0)
    best = [target for (_, target), length in zip(offers, shared, strict=True) if length == most]
    return best if len(best) <= MOST_TARGETS else []


def _target(block: Hit) -> ReferenceTarget:
    shared = {name: value for name, value in block if name in ReferenceTarget.model_fields}
    return ReferenceTarget(block_id=block.id, **shared)
