"""What belongs to the text but is not spelled in it: signs, drawn bullets and underlines."""

import re

from docmill.parse.pdf.lines import on_one_baseline
from docmill.parse.pdf.model import Block, PageContent, Run
from docmill.parse.symbols import PRIVATE, in_font

LARGEST_BULLET = 7.0
"""In points."""
BULLET_SIZE = 0.55
BULLET_REACH = 2.0
"""In font sizes: the widest bullet, and how far it may stand from its text."""
MOST_BULLETS = 60
"""More dots than this are the points of a chart."""
UNDERLINE_SLACK = 0.4
"""In font sizes: how far an underline's ends may lie from the corners of its text."""
TITLE_CHARACTERS = 100
TAB_GAP = 0.5
"""In font sizes: wider than any space."""

_SIGN_FONT = re.compile(r"(?<![A-Za-z])(?:(Wingdings)(?:[ -]?([23]))?|(Symbol))")


def spell_signs(page: PageContent) -> None:
    """A ticked box is a "þ" in Wingdings, and Word's second bullet an "o" in a font of its own."""
    for at in [at for at, run in enumerate(page.runs) if len(run.text) < 3]:
        run = page.runs[at]
        if run.text[1:].strip():
            continue
        sign, font = run.text[0], _SIGN_FONT.search(run.style.face)
        if font and (font[1] or ord(sign) > PRIVATE):  # MuPDF spells Symbol's other codes
            sign = in_font(sign, " ".join(filter(None, font.groups()))).strip() or sign
        elif sign == "o" and any(_is_tab_stop(run, text) for text in page.runs[at + 1 : at + 2]):
            sign = "◦"
        run.text = sign + run.text[1:]


def _is_tab_stop(mark: Run, text: Run) -> bool:
    apart = text.x0 - mark.x1 > TAB_GAP * text.style.size
    return apart and on_one_baseline(mark, text) and text.style.face != mark.style.face


def type_bullets(page: PageContent) -> None:
    dots = {
        (x0, y0, x1, y1)
        for x0, y0, x1, y1 in page.curves
        if x1 - x0 < LARGEST_BULLET and abs(x1 - x0 - (y1 - y0)) < 1
    }
    for x0, y0, x1, y1 in dots if len(dots) <= MOST_BULLETS else ():
        level = [run for run in page.runs if run.y0 < y0 and y1 < run.y1]
        text = min((run for run in level if run.x1 > x0), key=lambda run: run.x0, default=None)
        if text is None or x1 - x0 > BULLET_SIZE * text.style.size:
            continue
        reach = BULLET_REACH * text.style.size
        if 0 < text.x0 - x1 < reach and not any(0 <= x0 - run.x1 < reach for run in level):
            text.text, text.x0 = f"• {text.text}", x0


def mark_underlined(blocks: list[Block], page: PageContent) -> None:
    for block in blocks:
        if block.style.bold or len(block.text) > TITLE_CHARACTERS or block.text[-1:] in ".":
            continue
        slack = UNDERLINE_SLACK * block.style.size
        top, bottom = block.y1 - slack, block.y1 + slack / 2
        block.underlined = any(
            abs(x0 - block.x0) < slack and abs(x1 - block.x1) < slack
            for x0, _, x1, _ in [rule for rule in page.rules if top < rule[1] < bottom]
        )
