"""MathML on one line, so that a half does not read as twelve."""

from lxml import etree

from docmill.parse.inline import GAP, grouped

_SIGNS = {"mfrac": "/", "msup": "^", "msub": "_", "msubsup": "_^", "munderover": "_^"}


def formula_text(node: etree._Element) -> str:
    tag, parts = str(node.tag), [formula_text(child) for child in node]
    if tag == "msqrt":
        return f"√{grouped(''.join(parts))}{GAP}"
    if len(parts) == len(signs := _SIGNS.get(tag, "")) + 1 > 1:
        base = GAP + grouped(parts[0]) if tag == "mfrac" else parts[0]
        return base + "".join(s + grouped(p) for s, p in zip(signs, parts[1:], strict=True)) + GAP
    rest = (part + (child.tail or "").strip() for part, child in zip(parts, node, strict=True))
    text = (node.text or "").strip() + "".join(rest)
    return f"{GAP}{text}{GAP}" if tag in ("mtd", "mtext", "mspace") else text
