"""A document's marks as the index keeps them, once its name and its blocks' order are final."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from docmill.blocks import Anchor, Block, Links, Want
from docmill.extract.references.grammar import ATTACHMENTS, named_by
from docmill.extract.references.marking import MAIN, Mark

MOST_WANTS = 100
MOST_ANCHORS = 100

# A contract's own Exhibit A is offered only to documents that are attachments themselves, or
# every contract in a folder would find it. And a document is the parent of those it refers to.
INNER, PARENT = "inner ", "parent of "


def link(name: str, blocks: Sequence[Block]) -> Links:
    """Rewrites each payload's `references`: to `blocks` of this document, or to `anchors`."""
    linker = _Linker(name, blocks)
    for block in blocks:
        marks = block.payload.pop("references", ())
        if references := list(filter(None, map(linker.reference, marks))):
            block.payload["references"] = references
    return Links(linker.anchors()[:MOST_ANCHORS], list(linker.wants.values())[:MOST_WANTS])


class _Linker:
    def __init__(self, name: str, blocks: Sequence[Block]) -> None:
        stated = blocks[0].payload.pop("attachment", None) if blocks else None
        self.names = list(dict.fromkeys(filter(None, [stated, named_by(name)])))
        self.clauses: dict[str, dict[str, int]] = {"": {}}
        for at, block in enumerate(blocks):
            for label in block.payload.pop("labels", ()):
                scope, _, clause = label.partition("/")
                self.clauses.setdefault(scope, {})[clause] = at
        end = sum(block.type != "derived" for block in blocks)
        starts = [(at, n) for n, at in self.clauses[""].items() if n.startswith(ATTACHMENTS)]
        self.extents = dict.fromkeys(self.names, (0, end)) | {
            inner: (start, max(stop, start + 1))
            for (start, inner), (stop, _) in pairwise([*sorted(starts), (end, "")])
        }
        for own in self.names:
            self.clauses.setdefault(own, self.clauses[""])
        self.wants: dict[str, Want] = {}
        self.children: dict[str, None] = {}

    def reference(self, mark: Mark) -> dict[str, Any] | None:
        scope, clause, text = mark["scope"], mark["clause"], mark["text"]
        parents = [PARENT + name for name in self.names]
        if scope == MAIN and not parents:
            scope = ""
        if (at := self.clauses.get(scope, {}).get(clause)) is not None:
            return {"text": text, "blocks": [at, at + 1]}
        if scope in self.extents:
            return {"text": text, "blocks": list(self.extents[scope])}
        if scope in ("", MAIN):
            if parents:
                return {"text": text, "anchors": parents, "clause": clause}
            if "missing" not in mark:
                return None
            anchors = []
        else:
            anchors = [scope, INNER + scope] if parents else [scope]
            self.children[scope] = None
        if missing := mark.get("missing"):
            self.wants.setdefault(scope or clause, Want(missing, anchors))
        return {"text": text, "anchors": anchors, "clause": clause}

    def anchors(self) -> list[Anchor]:
        prefix = "" if self.names else INNER
        anchors = [
            Anchor(prefix + name, start, stop, self.clauses.get(name, {}))
            for name, (start, stop) in self.extents.items()
        ]
        if self.children and not self.names:
            body = {clause: at for clause, at in self.clauses[""].items() if "(" not in clause}
            anchors += [Anchor(PARENT + child, 0, 0, body) for child in self.children]
        return anchors
