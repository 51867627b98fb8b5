"""Reads pages side by side, hands them on in order, and reports on them in the document."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from docmill import ir, pulse
from docmill.parse.flags import badly_read, named
from docmill.parse.pdf.model import PageContent

LOOK_AHEAD = 50
"""Pages held while an earlier one is being read."""
BEAT_SECONDS = 5


class Outcome(NamedTuple):
    content: PageContent
    skew: float = 0
    has_section: bool = False


Job = Callable[[], Outcome]


class Schedule:
    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._skews: dict[int, float] = {}
        self._sections: list[int] = []

    def run(self, pages: Iterable[PageContent | Job]) -> Iterator[PageContent]:
        """Draws on `pages` in the caller's thread, one picture ahead of the busy threads."""
        queue: deque[PageContent | Future[Outcome]] = deque()
        jobs = 0
        threads = ThreadPoolExecutor(self._workers)
        try:
            for page in pages:
                jobs += callable(page)
                queue.append(threads.submit(page) if callable(page) else page)
                while queue and (
                    jobs > self._workers
                    or len(queue) > LOOK_AHEAD
                    or isinstance(queue[0], PageContent)
                ):
                    jobs -= isinstance(queue[0], Future)
                    yield self._finished(queue.popleft())
            yield from map(self._finished, queue)
        finally:
            threads.shutdown(cancel_futures=True)

    def report(self, document: ir.Document) -> ir.Document:
        """Adds the flags, and puts the boxes of straightened pages back where their text shows."""
        if self._skews:
            for element in document.elements:
                element.boxes = [self._slanted(box, document) for box in element.boxes]
                if table := element.table:
                    table.row_boxes = [self._slanted(box, document) for box in table.row_boxes]
        document.flags += badly_read(document.pages, "OCR")
        if self._sections:
            detail = f"pages with text read from a pasted picture: {named(self._sections)}"
            document.flags.append(ir.Flag(kind="image_section", detail=detail))
        return document

    def _finished(self, page: PageContent | Future[Outcome]) -> PageContent:
        if isinstance(page, PageContent):
            return page
        # Installing Tesseract, or yielding to other files, is no stall; each run has its own limit.
        while wait([page], BEAT_SECONDS).not_done:
            pulse.beat()
        content, skew, has_section = page.result()
        pulse.beat()
        if skew:
            self._skews[content.number] = skew
        if has_section:
            self._sections.append(content.number)
        return content

    def _slanted(self, box: ir.Box, document: ir.Document) -> ir.Box:
        if box.page not in self._skews:
            return box
        page = document.pages[box.page - 1]
        corners = [
            rotated(x, y, self._skews[box.page], page.width, page.height)
            for x in (box.x0, box.x1)
            for y in (box.y0, box.y1)
        ]
        xs = [round(min(max(x, 0), page.width), 1) for x, _ in corners]
        ys = [round(min(max(y, 0), page.height), 1) for _, y in corners]
        return ir.Box(box.page, min(xs), min(ys), max(xs), max(ys))


def rotated(x: float, y: float, degrees: float, width: float, height: float) -> tuple[float, float]:
    """A point turned clockwise about the centre of its page."""
    sine, cosine = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
    x, y = x - width / 2, y - height / 2
    return width / 2 + x * cosine - y * sine, height / 2 + x * sine + y * cosine
