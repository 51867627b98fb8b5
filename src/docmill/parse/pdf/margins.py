"""Takes out the line numbers of transcripts, pleadings and manuscripts."""

from itertools import pairwise

from docmill.parse.pdf.model import Block, PageContent, block_of

FEWEST_NUMBERS = 8
STEPS = ({1}, {5})
"""Every line is numbered, or every fifth."""
HEIGHT_SHARE = 0.55
"""The numbers run down at least this share of the page."""
MARGIN_SHARE = 0.2
PROSE_CHARACTERS = 14
"""Beside the row numbers of a table, the runs are on average shorter than this."""


def take_line_numbers(page: PageContent) -> list[Block]:
    margin = MARGIN_SHARE * page.width
    numbers = [run for run in page.runs if run.x1 < margin and run.text.rstrip().isdecimal()]
    if len(numbers) < FEWEST_NUMBERS:
        return []
    numbers.sort(key=lambda run: run.y0)
    if {int(below.text) - int(above.text) for above, below in pairwise(numbers)} not in STEPS:
        return []
    column = block_of(numbers[0], 0)
    for number in numbers:
        column.cover(number)
    taken = set(map(id, numbers))
    rest = [run for run in page.runs if id(run) not in taken]
    # The numbers of a list or a table stand under other text, such as a title or a header.
    in_margin = all(run.x0 > column.x1 for run in rest if run.y0 < column.y1)
    beside_prose = sum(len(run.text) for run in rest) > PROSE_CHARACTERS * len(rest)
    if not (in_margin and beside_prose and column.y1 - column.y0 > HEIGHT_SHARE * page.height):
        return []
    page.runs = rest
    column.text = " ".join(number.text.rstrip() for number in numbers)
    column.kind, column.sideways = "furniture", True
    return [column]
