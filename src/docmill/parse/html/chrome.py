"""Tells a site's navigation, banners and hidden parts from a page's own content."""

import re
from dataclasses import dataclass

from lxml import etree

Node = etree._Element

MIN_PROSE_CHARS = 120
MIN_LINK_SHARE = 0.4
MAX_CHROME_SHARE = 0.5
"""What holds more of the page's unlinked text than this is content, whatever it is called."""
MAX_NOTICE_CHARS = 600

_CONTROLS = {"a", "button", "label", "select"}
_TAGS = {"nav", "dialog", "select", "rt", "rp"}
_ROLES = {"navigation", "banner", "contentinfo", "search", "menu", "menubar", "dialog", "toolbar"}
_SECTIONS = ("article", "main", "section", "blockquote", "figure", "table")
_LINKS_NAME = re.compile(
    r"(?<![a-z])(?:nav|navbar|navbox|navigation|menu|sidebar|breadcrumbs?|footer|masthead|toc"
    r"|share|social|related|pagination|dropdown|toolbar|skip|editsection|catlinks|headerlink)"
    r"(?![a-z])"
)
_NOTICE_NAME = re.compile(r"(?:cookie|consent|gdpr)[-_]?(?:banner|bar|notice|consent|popup)")
_UNFOLDS_NAME = re.compile(r"(?<![a-z])(?:tab|accordion|collaps|faq|answer|spoiler)")
_HIDDEN_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)


@dataclass(slots=True)
class _Amount:
    text: int = 0
    linked: int = 0
    has_prose: bool = False
    has_title: bool = False


def find_chrome(root: Node) -> set[Node]:
    amounts = _measure(root)
    most = (amounts[root].text - amounts[root].linked) * MAX_CHROME_SHARE
    mains: list[Node] = root.xpath("descendant::*[self::main or @role='main']")
    mains = [main for main in mains if amounts[main].has_prose]
    around_main = {above for main in mains for above in main.iterancestors()}
    spine = around_main.union(mains, root.iter("html", "body"))
    beside_main = around_main.difference(mains)
    chrome = set()
    for node, amount in amounts.items():
        is_the_page = amount.text - amount.linked > most
        if node in spine or (is_the_page and amount.has_prose):
            continue
        if _is_hidden(node):
            chrome.add(node)
        elif amount.text and not amount.has_title and not is_the_page:
            aside = node.getparent() in beside_main and not amount.has_prose
            if aside or _is_declared(node, amount) or _is_named(node, amount):
                chrome.add(node)
    return chrome


def _measure(root: Node) -> dict[Node, _Amount]:
    amounts: dict[Node, _Amount] = {}
    for node in reversed(list(root.iter(etree.Element))):
        amount = _Amount(len((node.text or "").strip()))
        for child in node:
            amount.text += len((child.tail or "").strip())
            if inner := amounts.get(child):
                amount.text += inner.text
                amount.linked += inner.linked
                amount.has_prose |= inner.has_prose
                amount.has_title |= inner.has_title
        if node.tag in _CONTROLS and (node.tag != "a" or "href" in node.attrib):
            amount.linked = amount.text
        unlinked = amount.text - amount.linked
        if node.tag in ("p", "pre", "table", "li", "dd") or (node.text or "").strip():
            amount.has_prose |= unlinked >= max(MIN_PROSE_CHARS, amount.linked)
        amount.has_title |= node.tag == "h1"
        amounts[node] = amount
    return amounts


def _names(node: Node) -> str:
    return f"{node.get('class', '')} {node.get('id', '')} {node.get('role', '')}".lower()


def _is_hidden(node: Node) -> bool:
    """A closed tab or a folded answer is content, one click away."""
    if "hidden" not in node.attrib and not _HIDDEN_STYLE.search(node.get("style", "")):
        return False
    return node.get("hidden") != "until-found" and not _UNFOLDS_NAME.search(_names(node))


def _is_declared(node: Node, amount: _Amount) -> bool:
    if node.tag in ("header", "footer"):
        of_the_site = next(node.iterancestors(*_SECTIONS), None) is None
        if node.tag == "footer":
            return of_the_site and "note" not in _names(node)
        return of_the_site and not amount.has_prose and amount.linked > 0
    return node.tag in _TAGS or node.get("role") in _ROLES


def _is_named(node: Node, amount: _Amount) -> bool:
    """A name alone proves little: a restaurant's "menu" is content. Its links settle it."""
    if amount.text <= MAX_NOTICE_CHARS and _NOTICE_NAME.search(_names(node)):
        return True
    if amount.has_prose or amount.linked < amount.text * MIN_LINK_SHARE:
        return False
    if node.tag in ("h2", "h3", "h4", "h5", "h6", "p") or "toc-backref" in _names(node):
        return False
    return node.tag == "aside" or bool(_LINKS_NAME.search(_names(node)))
