"""Automatic numbers, which Word computes as it draws and never stores as text."""

import re
from typing import NamedTuple

from docmill.parse.docx.tags import W, child, number, switch, value
from docmill.parse.numerals import spell
from docmill.parse.ooxml import Node


class Label(NamedTuple):
    text: str
    """Empty for a bullet."""
    level: int


class _Level(NamedTuple):
    start: int
    form: str
    pattern: str
    restart_after: int | None
    legal: bool
    style_id: str | None


def _level(node: Node) -> _Level:
    form = next(node.iter(W + "numFmt"), None)
    return _Level(
        start=number(node, "start") or 0,
        form=value(form) or "decimal",
        pattern=value(node, "lvlText") or "",
        restart_after=number(node, "lvlRestart"),
        legal=bool(switch(node, "isLgl")),
        style_id=value(node, "pStyle"),
    )


class _List:
    """Lists with one abstract definition share their counts, unless one says to start again."""

    def __init__(self, node: Node, definition: Node, counts: dict[int, int]) -> None:
        self.counts = counts
        nodes = [*definition.iterchildren(W + "lvl"), *node.iter(W + "lvl")]
        self.levels = {int(level.get(W + "ilvl", 0)): _level(level) for level in nodes}
        self.fresh: set[int] = set()
        for override in node.iterchildren(W + "lvlOverride"):
            at, start = int(override.get(W + "ilvl", 0)), number(override, "startOverride")
            if start is not None and at in self.levels:
                self.levels[at] = self.levels[at]._replace(start=start)
                self.fresh.add(at)

    def advance(self, at: int) -> str:
        if at in self.fresh:
            self.fresh.remove(at)
            self.counts.pop(at, None)
        for other, level in self.levels.items():
            if other < at:
                self.counts.setdefault(other, level.start)
            elif other == at:
                self.counts[at] = self.counts.get(at, level.start - 1) + 1
            elif level.restart_after is None or at < level.restart_after:
                self.counts.pop(other, None)
        level = self.levels[at]
        if level.form == "bullet":
            return ""
        return re.sub(r"%([1-9])", lambda m: self._shown(int(m[1]) - 1, level.legal), level.pattern)

    def _shown(self, at: int, legal: bool) -> str:
        if at not in self.counts or at not in self.levels:
            return ""
        form = self.levels[at].form
        return spell(self.counts[at], "decimal" if legal and form != "decimalZero" else form)


class Numbering:
    def __init__(self, root: Node | None) -> None:
        self._lists: dict[str | None, _List] = {}
        if root is None:
            return
        definitions = {n.get(W + "abstractNumId"): n for n in root.iterchildren(W + "abstractNum")}
        by_style = {value(node, "styleLink"): node for node in definitions.values()}
        counts: dict[Node, dict[int, int]] = {}
        for node in root.iterchildren(W + "num"):
            definition = definitions.get(value(node, "abstractNumId"))
            if child(definition, "numStyleLink") is not None:
                definition = by_style.get(value(definition, "numStyleLink"))
            if definition is not None:
                shared = counts.setdefault(definition, {})
                self._lists[node.get(W + "numId")] = _List(node, definition, shared)

    def next_label(self, list_id: int | None, at: int | None, style_id: str | None) -> Label | None:
        """Counts one more paragraph. None if it is in no list."""
        found = self._lists.get(str(list_id)) if list_id else None
        if found is None:
            return None
        if at is None:
            tied = (
                n for n, level in found.levels.items() if style_id and level.style_id == style_id
            )
            at = next(tied, 0)
        return Label(found.advance(at).strip(), at) if at in found.levels else None
