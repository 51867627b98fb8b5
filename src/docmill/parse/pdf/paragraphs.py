"""Lines into paragraphs and list items, within one column. Distances are in font sizes."""

from itertools import pairwise
from operator import attrgetter
from statistics import median_low

from docmill.parse.pdf import marks, outline
from docmill.parse.pdf.model import Block, Line, block_of, main_style, same_size
from docmill.parse.pdf.order import is_prose

SINGLE_PITCH = 1.4
"""Lines this close are single-spaced, whatever the rest of the page does."""
LOOSE_PITCH = 1.7
"""A title, or a sentence that plainly runs on, may be spaced this widely on any page."""
WIDEST_PITCH = 2.6
PITCH_SLACK = 1.15
"""A step this much wider than the page's usual one is the space between paragraphs."""
DISPLAY_SIZE = 1.25
"""Text this much larger than the page's is broken by hand, so its short lines end nothing."""
INDENT = 0.7
RAGGED_EDGE = 1.5
"""A line may stop this far short of the edge, beyond the room that the next word needs."""
CLEARLY_SHORT = 0.25
"""As a share of the column's width: such a line ends its paragraph even without a full stop."""
NEIGHBOURS = 3
"""The right edge of a column is read from this many lines or regions on each side."""


def group(lines: list[Line], regions: list[Block]) -> list[Block]:
    """Return the paragraphs and the regions together, in the order of drawing."""
    pitch = _widest_step(lines)
    display = DISPLAY_SIZE * main_style([*lines, *regions]).size
    items: list[Line | Block] = [*lines, *regions]
    items.sort(key=attrgetter("order"))
    blocks: list[Block] = []
    paragraph: list[Line] = []
    for index, item in enumerate(items):
        if paragraph and not (
            isinstance(item, Line)
            and _follows(paragraph[-1], item, pitch, display)
            and (
                _runs_on(paragraph[-1], item)
                or not _starts_anew(
                    paragraph, item, items[max(0, index - NEIGHBOURS) : index + NEIGHBOURS], display
                )
            )
        ):
            blocks.append(_block(paragraph))
            paragraph = []
        if isinstance(item, Line):
            paragraph.append(item)
        else:
            blocks.append(item)
    return [*blocks, _block(paragraph)] if paragraph else blocks


def _widest_step(lines: list[Line]) -> float:
    """Line spacing is measured where a sentence plainly runs on."""
    steps = [
        step
        for above, below in pairwise(lines)
        if _may_wrap(above, below)
        and 0 < (step := (below.baseline - above.baseline) / below.style.size) < WIDEST_PITCH
        and is_prose(above)
    ]
    return max(SINGLE_PITCH, PITCH_SLACK * median_low(steps or [0]))


def _may_wrap(above: Line, below: Line) -> bool:
    first = below.text[0]
    if first.islower():
        return True
    # A script without capitals gives no such sign, but a wrapped line is a full one.
    full = above.x1 > below.x1 - above.style.size and not marks.ends_sentence(above.text)
    return full and first.isalpha() and not first.isupper()


def _follows(above: Line, line: Line, pitch: float, display: float) -> bool:
    """Whether the line stands where the next line of the same text would."""
    step = (line.baseline - above.baseline) / line.style.size
    if not (step > 0 and above.shares_column(line) and same_size(above.style, line.style)):
        return False
    if step <= pitch:
        return True
    return step <= LOOSE_PITCH and (line.style.size >= display or _runs_on(above, line))


def _runs_on(above: Line, line: Line) -> bool:
    return (
        line.text[0].islower()
        and not marks.ends_sentence(above.text)
        and not marks.starts_item(line.text)
    )


def _starts_anew(
    paragraph: list[Line], line: Line, nearby: list[Line | Block], display: float
) -> bool:
    above = paragraph[-1]
    if marks.SURE_BULLET.match(line.text) or line.text[0] in marks.RAISED_DIGITS:
        return True
    if marks.starts_item(line.text) and _ends_item(paragraph):
        return True
    if line.text[0].isdigit() and marks.CLAUSE.match(line.text) and _ends_clause(paragraph, line):
        return True
    if above.style is not line.style and _changes_style(paragraph, line):
        return True
    if line.style.bold and not is_prose(above) and marks.STATEMENT.match(line.text):
        return True  # The company's name stands over the title.
    if len(paragraph) == 1 and above.text[-1] == "." and outline.names_division(above.text):
        return outline.is_whole_title(above.text)
    if line.style.size >= display:
        return False
    return _is_indented(paragraph, line) or _stops_short(above, line, nearby)


def _ends_item(paragraph: list[Line]) -> bool:
    """A sentence may happen to wrap just before "(a)" or "12."; then no item starts."""
    return marks.starts_item(paragraph[0].text) or _is_finished(paragraph[-1])


def _ends_clause(paragraph: list[Line], line: Line) -> bool:
    """A clause may cite "Section / 2.3. The", but then no tab follows the number."""
    number, *rest = line.runs
    tabbed = bool(rest) and rest[0].x0 - number.x1 > INDENT * line.style.size
    if (
        tabbed
        and marks.CLAUSE.match(paragraph[0].text)
        and marks.LABEL.fullmatch(number.text.rstrip())
    ):
        return True
    return _is_finished(paragraph[-1])


def _is_finished(line: Line) -> bool:
    text = line.text
    return marks.ends_sentence(text) or text.endswith((";", "; and", "; or")) or not is_prose(line)


def _changes_style(paragraph: list[Line], line: Line) -> bool:
    """A heading may touch its text; only the change of weight, slant or colour parts them."""
    above = paragraph[-1]
    if above.style.look == line.style.look or not above.uniform:
        return False
    if line.uniform and above.style.bold != line.style.bold:
        return True
    # A full line that breaks off goes on, even if in italics, as a cited title does.
    full = is_prose(above) and above.x1 > line.x1 - RAGGED_EDGE * line.style.size
    cited = line.style.italic and not (line.style.bold or marks.ends_sentence(above.text))
    if full and above.style.bold == line.style.bold and (cited or not line.uniform):
        return False
    return len(paragraph) == 1 or (line.uniform and marks.ends_sentence(above.text))


def _is_indented(paragraph: list[Line], line: Line) -> bool:
    """A first line stands in from the lines before it, or out from them where they hang."""
    above = paragraph[-1]
    shift, indent = line.x0 - above.x0, INDENT * line.style.size
    centred = abs(shift + line.x1 - above.x1) < indent
    return len(paragraph) > 1 and abs(shift) > indent and not centred


def _stops_short(above: Line, line: Line, nearby: list[Line | Block]) -> bool:
    """The next line's first word would have fitted, so the break was the writer's."""
    right = max(above.x1, line.x1)
    if above.style.bold:
        # Stacked headings are all short, so the edge must come from the text around them.
        right = max(item.x1 for item in nearby if item.shares_column(above))
    letters = 1 if marks.is_unspaced(line.text[0]) else len(line.text.partition(" ")[0])
    word = (line.x1 - line.x0) * letters / len(line.text)
    room = right - above.x1 - word - RAGGED_EDGE * line.style.size
    return room > (0 if marks.ends_sentence(above.text) else CLEARLY_SHORT * (right - above.x0))


def _block(lines: list[Line]) -> Block:
    first, last = lines[0], lines[-1]
    block = block_of(first, first.order)
    block.uniform = first.uniform
    if len(lines) > 1:
        for line in lines:
            block.cover(line)
        block.text = "\n".join([line.text for line in lines])
        block.style = style = main_style(lines)
        block.uniform = all(line.uniform and line.style.look == style.look for line in lines)
        block.indented = first.x0 - lines[1].x0 > INDENT * style.size
        block.ends_short = block.x1 - last.x1 > CLEARLY_SHORT * (block.x1 - block.x0)
    if marks.starts_item(block.text):
        block.kind = "list_item"
    return block
