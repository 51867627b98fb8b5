"""Which pages need OCR, judged from what reading the text layer has already found."""

import re
from typing import Literal

from docmill.parse.pdf.model import PageContent, Rect

Need = Literal["empty", "junk", "sparse"]

SAMPLED_RUNS = 12
JUNK_SHARE = 0.3
FEWEST_VOWELS, ENOUGH_LETTERS = 0.2, 100
"""Languages in Latin letters have a third or more; glyph numbers read as letters have few."""
SCAN_COVER = 0.5
SPARSE_COVER = 0.04
"""Text that covers less of a picture than this is a stamp on it, and not its text layer."""
FEWEST_OUTLINES = 100
SECTION_COVER, SECTION_WIDTH = 0.025, 0.25
"""The least shares of the page for a pasted section; logos and signatures are smaller."""
FEWEST_SHAPES = 20

# Controls, private use and U+FFFD; and the symbols that glyph numbers above 127 turn into.
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\xa1\xa4\xa6\xa8\xac\xaf]")
_WORD = re.compile(r"[^\W_]{2}")
_NOT_LETTERS = bytes(code for code in range(256) if not bytes([code]).isalpha())


def need(page: PageContent) -> Need | None:
    whole = 0, 0, page.width, page.height
    pictured = sum(map(area, page.images)) / max(area(whole), 1)
    if not (page.runs or page.asides):
        drawn = page.curves or len(page.fills) + len(page.rules) > FEWEST_SHAPES
        return "empty" if drawn or pictured > SECTION_COVER else None
    if has_junk(page):
        return "junk"
    outlined = len(page.curves) > max(FEWEST_OUTLINES, len(page.runs))
    return "sparse" if (pictured > SCAN_COVER or outlined) and _is_bare(whole, page) else None


def sections(page: PageContent) -> list[Rect]:
    """The large pictures that no text lies on."""
    found: list[Rect] = []
    for x0, y0, x1, y1 in page.images:
        rect = max(x0, 0), max(y0, 0), min(x1, page.width), min(y1, page.height)
        if (
            rect[2] - rect[0] > SECTION_WIDTH * page.width
            and area(rect) > SECTION_COVER * page.width * page.height
            and not any(_overlap(rect, other) > area(rect) / 10 for other in found)
            and _is_bare(rect, page)
        ):
            found.append(rect)
    return found


def has_junk(page: PageContent) -> bool:
    runs = page.runs or page.asides
    # A sample clears nearly every page; only a suspect is read in full.
    sample = runs[:: len(runs) // SAMPLED_RUNS + 1]
    return _is_junk("".join([run.text for run in sample]), 0) and _is_junk(
        "".join([run.text for run in runs]), ENOUGH_LETTERS
    )


def is_mostly(shape: Rect, within: Rect) -> bool:
    return _overlap(shape, within) > area(shape) / 2


def _is_junk(text: str, enough_letters: int) -> bool:
    if len(_UNMAPPED.findall(text)) > JUNK_SHARE * len(text):
        return True
    if not _WORD.search(text):
        return len(set(text)) > 3
    letters = text.encode("ascii", "ignore").translate(None, _NOT_LETTERS)
    vowels = len(letters) - len(letters.translate(None, b"aeiouyAEIOUY"))
    is_latin = len(letters) > max(enough_letters, len(text) / 2)
    return is_latin and vowels < FEWEST_VOWELS * len(letters)


def _is_bare(rect: Rect, page: PageContent) -> bool:
    covered = sum(_overlap(rect, (run.x0, run.y0, run.x1, run.y1)) for run in page.runs)
    return covered < SPARSE_COVER * area(rect)


def area(rect: Rect) -> float:
    return max(rect[2] - rect[0], 0) * max(rect[3] - rect[1], 0)


def _overlap(a: Rect, b: Rect) -> float:
    return area((max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])))
