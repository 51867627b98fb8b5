"""What the wording of a line says about it."""

import re

BULLETS = "•·▪●◦○■□◆◇❖➢➤►▶‣⁃∙✓✔❍❑❒⇨\ue000-\uf8ff"
"""The private-use range is where symbol fonts put theirs."""
RAISED_DIGITS = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_COUNTER = r"(?:\d{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})"

BULLET = re.compile(rf"[{BULLETS}]\s*|[-–*]\s+(?![\d\s$€£–*-])")
"""A dash before a number may be its sign, and must stay."""
SURE_BULLET = re.compile(f"[{BULLETS}]")
ENUMERATOR = re.compile(rf"(?:\(?{_COUNTER}\)|{_COUNTER}\.|\[\d{{1,3}}\])\s")
CLAUSE = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? [A-Z]")
LABEL = re.compile(
    rf"[{BULLETS}*†‡–o-]|\(?{_COUNTER}\)|{_COUNTER}\.|\[\d{{1,3}}\]|[{RAISED_DIGITS}]+"
    r"|(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.?"
    r"|(?i:item|note|part|section|article|chapter|figure|table) [\dIVX][\w.]{0,5}:?"
)
"""What stands in front of a list item, a note or a heading, often a tab stop away."""
NOTE_MARK = re.compile(rf"[{RAISED_DIGITS}*∗†‡]|\d{{1,3}}[.)]?\s+\D|\(\w{{1,2}}\)")
_FIGURE = (
    r"(?i:fig(?:ure|ura|\.)?|chart|diagram|graph|map|photo|plate|illustration|abb(?:ildung|\.)"
    r"|图|図|그림)"
)
_TABLE = r"(?i:tab(?:le|leau|elle|ella|ela|la|\.)|表|표)"
_CAPTION_NUMBER = (
    r"(?:\s*(?:[A-Z]{1,2}[-.]?)?(?:\d++(?:[.-]\d+)*+[a-z]?|[IVX]+)\b(?!,|\s[a-z]{2})|:)"
)
"""A sentence may open with "Figure 2 shows", which is no caption."""
FIGURE_CAPTION = re.compile(rf"\[?{_FIGURE}{_CAPTION_NUMBER}")
TABLE_CAPTION = re.compile(rf"\[?{_TABLE}{_CAPTION_NUMBER}")
CAPTION = re.compile(
    rf"\[?(?:{_FIGURE}|{_TABLE}){_CAPTION_NUMBER}|Sources?:|Exhibit \d[\d.]*[.:]\s"
)
CONTENTS = re.compile(r"(?:table of )?contents", re.IGNORECASE)
STATEMENT = re.compile(
    r"(?:condensed )?consolidated (?:statements? of|(?:average )?balance sheets?(?:,| \(|$))",
    re.IGNORECASE,
)
RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
AMOUNT = re.compile(r"[-–—−+$€£¥(\s]*(?:\d[\d,. ]*)?[%)\s]*")
"""A number as tables write it, or a sign that was set apart from one."""

_ITEM = re.compile(f"{BULLET.pattern}|{ENUMERATOR.pattern}")
_CLOSERS = "\"'”’)] " + RAISED_DIGITS
_STOPS = tuple(".!?:。！？：")


def ends_sentence(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(_STOPS)


def starts_item(text: str) -> bool:
    return _ITEM.match(text) is not None


def is_unspaced(character: str) -> bool:
    """Chinese and Japanese put no space between words, and wrap anywhere."""
    return "\u2e80" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"
