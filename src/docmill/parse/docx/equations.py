"""Word's equations on one line, so that a half does not read as twelve."""

from docmill.parse.docx.tags import MATH, REMOVED, W
from docmill.parse.inline import GAP, close_gaps, grouped, shifted
from docmill.parse.ooxml import Node

_SCRIPTS = {MATH + "sub": "_", MATH + "sup": "^", MATH + "lim": "_", MATH + "den": "/"}


def equation_text(node: Node) -> str:
    return close_gaps(_text(node))


def _text(node: Node) -> str:
    tag = node.tag
    if tag in (MATH + "t", W + "t"):
        return node.text or ""
    if tag in REMOVED:
        return ""
    if tag == MATH + "d":
        inside = _sign(node, "sepChr", "|").join(map(_text, node.iterchildren(MATH + "e")))
        return _sign(node, "begChr", "(") + inside + _sign(node, "endChr", ")")
    if tag in (MATH + "m", MATH + "mr", MATH + "eqArr", MATH + "func", MATH + "oMathPara"):
        return " ".join(filter(None, map(_text, node)))
    text = "".join(map(_text, node))
    if tag == MATH + "nary":
        return _sign(node, "chr", "∫") + text
    if text and tag in _SCRIPTS:
        return _SCRIPTS[str(tag)] + grouped(text) + GAP
    if text and tag == MATH + "deg":
        return GAP + shifted("0", text, "sup")
    if text and tag == MATH + "num":
        return GAP + grouped(text)
    if tag == MATH + "e" and (parent := node.getparent()) is not None:
        return {MATH + "rad": f"√{grouped(text)}{GAP}", MATH + "nary": f" {text}"}.get(
            str(parent.tag), text
        )
    return text


def _sign(node: Node, name: str, default: str) -> str:
    found = node.find(f"*/{MATH}{name}")
    return default if found is None else found.get(MATH + "val", default)
