"""Word's equations on one line, so that a half does not read as twelve."""

from docmill.parse.docx.tags import MATH, REMOVED
from docmill.parse.ooxml import Node

_SCRIPTS = {MATH + "sub": "_", MATH + "sup": "^", MATH + "lim": "_", MATH + "den": "/"}


def equation_text(node: Node) -> str:
    tag = node.tag
    if tag == MATH + "t":
        return node.text or ""
    if tag in REMOVED:
        return ""
    if tag == MATH + "d":
        inside = _sign(node, "sepChr", "|").join(map(equation_text, node.iterchildren(MATH + "e")))
        return _sign(node, "begChr", "(") + inside + _sign(node, "endChr", ")")
    if tag in (MATH + "m", MATH + "mr", MATH + "eqArr", MATH + "func", MATH + "oMathPara"):
        return " ".join(filter(None, map(equation_text, node)))
    text = "".join(map(equation_text, node))
    if tag == MATH + "nary":
        return _sign(node, "chr", "∫") + text
    if text and (tag in _SCRIPTS or tag == MATH + "num"):
        return _SCRIPTS.get(str(tag), "") + _grouped(text)
    if tag == MATH + "e" and (parent := node.getparent()) is not None:
        return {MATH + "rad": f"√{_grouped(text)}", MATH + "nary": f" {text}"}.get(
            str(parent.tag), text
        )
    return text


def _grouped(text: str) -> str:
    return text if len(text) == 1 or text.isdecimal() else f"({text})"


def _sign(node: Node, name: str, default: str) -> str:
    found = node.find(f"*/{MATH}{name}")
    return default if found is None else found.get(MATH + "val", default)
