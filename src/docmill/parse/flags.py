"""Doubts about a document's structure that are worth a person's look, whatever its format."""

import re
from collections.abc import Sequence

from docmill.ir import Document, Element, Flag, Page, Table

MOST_NAMED = 20
LOW_CONFIDENCE = "low_ocr_confidence"
READS_WELL = 0.75
"""Below this confidence, other turns and scripts are tried, and then the page is flagged."""
FEWEST_GUESSES = 3
"""A title and a stray line or two are no outline."""

_AMOUNT = re.compile(r"(?!(?:19|20)\d\d$)[-+−($€£¥\s]*\d[\d.,%()$€£¥\s]*")


def guessed_headings(guessed: int, total: int, sign: str) -> list[Flag]:
    """Most formats' headings are inferred. It is a guess when most of them have only weak signs."""
    if guessed < FEWEST_GUESSES or guessed <= total / 2:
        return []
    detail = f"{guessed} of its {total} headings were told from the text by {sign} alone."
    return [Flag(kind="guessed_headings", detail=detail)]


def badly_read(pages: Sequence[Page], reader: str) -> list[Flag]:
    scored = [(page.number, page.ocr_confidence) for page in pages]
    if numbers := [number for number, score in scored if score is not None and score < READS_WELL]:
        detail = f"pages that {reader} read badly: {named(numbers)}"
        return [Flag(kind=LOW_CONFIDENCE, detail=detail)]
    return []


def doubtful_merges(document: Document) -> list[Flag]:
    tables = [(element, element.table) for element in document.elements if element.table]
    flags = []
    for is_doubtful, what in (
        (_hides_text, "merged cells cover other text, which was left out"),
        (_shares_an_amount, "one number is merged over several rows or columns"),
    ):
        places = [
            _place(n, e, table) for n, (e, table) in enumerate(tables, 1) if is_doubtful(table)
        ]
        if places:
            flags.append(Flag(kind="doubtful_merged_cells", detail=f"{what}: {named(places)}"))
    return flags


def named(places: Sequence[object]) -> str:
    rest = len(places) - MOST_NAMED
    return ", ".join(map(str, places[:MOST_NAMED])) + (f" and {rest} more" if rest > 0 else "")


def _hides_text(table: Table) -> bool:
    return table.hides_text


def _shares_an_amount(table: Table) -> bool:
    """It may be each row's or their total. Merged headers and labels leave no such question."""
    return any(
        span.row >= max(table.header_rows, 1)
        and span.column > 0
        and _AMOUNT.fullmatch(table.rows[span.row][span.column])
        for span in table.spans
    )


def _place(number: int, element: Element, table: Table) -> str:
    if origin := table.origin:
        return f"table {number} (at {origin.first_column}{origin.row_numbers[0]})"
    return f"table {number}" + "".join(f" (page {box.page})" for box in element.boxes[:1])
