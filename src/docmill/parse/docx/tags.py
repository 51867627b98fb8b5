"""WordprocessingML's namespaces, and its ways of writing a property."""

from collections.abc import Iterator

from docmill.parse.ooxml import Node

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"

REMOVED = {W + "del", W + "moveFrom"}
OFF = {"0", "false", "off"}


def child(node: Node | None, *path: str) -> Node | None:
    for name in path:
        if node is not None:
            node = next(node.iterchildren(W + name), None)
    return node


def value(node: Node | None, *path: str) -> str | None:
    found = child(node, *path)
    return None if found is None else found.get(W + "val")


def number(node: Node | None, *path: str) -> int | None:
    text = value(node, *path)
    return int(text) if text and text.isdecimal() else None


def switch(node: Node | None, *path: str) -> bool | None:
    """None where the property is not set, and so is inherited."""
    found = child(node, *path)
    return None if found is None else found.get(W + "val") not in OFF


def shown_branch(alternatives: Node) -> Node:
    """Word stores newer content twice, once for older readers: take the first that has text."""
    with_text = (b for b in alternatives if next(b.iter("{*}t", "{*}chart"), None) is not None)
    return next(with_text, next(iter(alternatives), alternatives))


def members(node: Node, *names: str) -> Iterator[Node]:
    """Children with these names, seen through content controls and other wrappers."""
    tags = [W + name for name in names]
    for item in node:
        if item.tag in tags:
            yield item
        elif item.tag not in REMOVED:
            yield from members(shown_branch(item) if item.tag == ALTERNATIVES else item, *names)
