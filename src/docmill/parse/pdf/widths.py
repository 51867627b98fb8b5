"""Where the characters of a run stand, estimated, since asking MuPDF would double its time."""

from itertools import accumulate, repeat

from docmill.parse.pdf.model import Run

USUAL_WIDTH = 0.56
"""In font sizes. Digits are about this wide in any font."""
FIXED_WIDTH = 0.6
"""The width of every letter in typewriter fonts."""

_WIDTHS = dict.fromkeys(" .,:;'()[]iljtfr-", 0.3) | {"%": 0.9}


def natural(text: str) -> list[float]:
    return list(map(_WIDTHS.get, text, repeat(USUAL_WIDTH)))


def edges(run: Run, text: str) -> list[float]:
    """Where each character starts, and where the last one ends, if `text` fills the run."""
    width, widths = (run.x1 - run.x0) / run.style.size, natural(text)
    if abs(width / len(text) - FIXED_WIDTH) < 0.02:
        widths = [FIXED_WIDTH] * len(text)
    elif " " in text and not any(map(str.isalpha, text)):
        # Between figures, it is the spaces that were stretched.
        stretch = max(width - sum(widths), 0) / text.count(" ")
        widths = [own + stretch * (c == " ") for own, c in zip(widths, text, strict=True)]
    scale = (run.x1 - run.x0) / sum(widths)
    return [run.x0 + scale * end for end in accumulate(widths, initial=0.0)]
