"""Opens a file and reads each page into the page model."""

import re
import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain, filterfalse
from operator import itemgetter
from typing import Any

import pymupdf

from docmill import pulse
from docmill.errors import Corrupt, Locked, TooLarge
from docmill.parse.pdf import forms, glyphs, widths
from docmill.parse.pdf.model import Bookmark, PageContent, Run, Style, turned, upright

# MuPDF reports the faults that it works around on standard output.
pymupdf.TOOLS.mupdf_display_errors(False)
pymupdf.TOOLS.mupdf_display_warnings(False)

READ_FLAGS = (
    pymupdf.TEXTFLAGS_TEXT & ~pymupdf.TEXT_PRESERVE_LIGATURES & ~pymupdf.TEXT_PRESERVE_WHITESPACE
) | pymupdf.TEXT_COLLECT_VECTORS
UNSCALED = (1.0, 0.0, 0.0, 1.0, 0.0, 0.0)
"""PyMuPDF's default, which it would otherwise make anew for each page."""
RULE_THICKNESS = 3.0
"""In points: a thinner shape is a rule."""
SPACE_WIDTH = 0.25
"""In font sizes. Padding spaces are taken off a run's box at this width each."""
FIGURE = re.compile(r"[\d$(),.%]+")
ASCENT = 0.78
"""The share of its size that text rises above the baseline, if its font understates that."""
LEVEL = 0.97
"""The cosine of the steepest slope at which a line still counts as going along an axis."""
BOLD_NAME = re.compile(r"bold|black|heavy|demi|-medi$|-bd|cmbx|sfbx", re.IGNORECASE)
"""Many fonts tell their weight by name alone."""
SECONDS_A_TURN = 0.1
"""Pages are drawn for this long before any is read, which also bounds the memory they hold."""
DRAWS_OBJECT = re.compile(rb"Do(?![A-Za-z])")

Json = dict[str, Any]

_look_of = itemgetter("font", "size", "flags", "color")


@contextmanager
def open_pdf(data: bytes, max_pages: int) -> Iterator[pymupdf.Document]:
    try:
        with pymupdf.open(stream=data, filetype="pdf") as pdf:
            if not pdf.is_pdf:
                raise Corrupt("the file is not a PDF; check its extension")
            if pdf.needs_pass:
                raise Locked("the PDF needs a password; save a copy without one")
            if pdf.page_count > max_pages:
                raise TooLarge(
                    f"the PDF has {pdf.page_count:,} pages, and DOCMILL_MAX_PAGES is {max_pages:,}"
                )
            if not pdf.page_count:
                raise Corrupt("the PDF has no pages that can be read; export it again")
            yield pdf
            # Only now, since MuPDF may not repair a file until it meets the damage.
            if pdf.is_repaired:
                _refuse_losses(pdf, data)
    except (RuntimeError, pymupdf.mupdf.FzErrorBase) as error:
        raise Corrupt("the PDF is damaged or incomplete; copy or export it again") from error
    finally:
        # Both belong to the process, and would grow with every file that a worker reads.
        pymupdf.TOOLS.reset_mupdf_warnings()
        pymupdf.TOOLS.store_shrink(100)


def _refuse_losses(pdf: pymupdf.Document, data: bytes) -> None:
    """A repair is fine if only the index of objects was bad. Lost pages would read as blank."""
    tail = data[data.rfind(b"endobj") :]
    if not any(mark in tail for mark in (b"xref", b"trailer", b"%%EOF")):
        raise Corrupt("the PDF is cut short; copy or download it again")
    for index in range(pdf.page_count):
        page = pdf[index]
        if not pdf.xref_get_keys(page.xref) or not all(
            map(pdf.xref_is_stream, page.get_contents())
        ):
            raise Corrupt(f"the PDF is damaged: the content of page {index + 1} is missing")


def title(pdf: pymupdf.Document) -> str:
    return str((pdf.metadata or {}).get("title") or "").strip()


def bookmarks(pdf: pymupdf.Document) -> list[Bookmark]:
    return [Bookmark(*entry) for entry in pdf.get_toc()]


def pages(pdf: pymupdf.Document, layout_model: str = "never") -> Iterator[PageContent]:
    unread = iter(range(pdf.page_count))
    while turn := _read_turn(pdf, unread):
        for content in turn:
            if content.runs and layout_model == "always":
                _ask_layout_model(pdf, content)
            elif layout_model == "doubtful":
                content.second_opinion = partial(_ask_layout_model, pdf)
            yield content


def _read_turn(pdf: pymupdf.Document, unread: Iterator[int]) -> list[PageContent]:
    """Drawing, reading and laying out evict each other from CPU caches, so each takes a turn."""
    drawn: deque[tuple[pymupdf.Page, pymupdf.TextPage]] = deque()
    end, has_form = time.monotonic() + SECONDS_A_TURN, pdf.is_form_pdf
    with without_refinements():
        for page in map(pdf.load_page, unread):
            drawn.append((page, page.get_textpage(flags=READ_FLAGS, matrix=UNSCALED)))
            if time.monotonic() >= end:
                break
        turn = []
        while drawn:
            page, text_page = drawn.popleft()
            turn.append(content := _read_page(page, text_page))
            if has_form:
                forms.place_values(page, content)
            pulse.beat()
    return turn


def _ask_layout_model(pdf: pymupdf.Document, content: PageContent) -> None:
    from docmill.parse.pdf import layout_model

    page = pdf.load_page(content.number - 1)
    content.regions = [
        region._replace(rect=upright(region.rect, content, page.rotation))
        for region in layout_model.regions(page)
    ]
    content.table_hints = [region.rect for region in content.regions if region.label == "table"]
    pulse.beat()


def _read_page(page: pymupdf.Page, text_page: pymupdf.TextPage) -> PageContent:
    # PyMuPDF gives coordinates as if the page had no /Rotate.
    read = text_page.extractDICT()
    width, height = read["width"], read["height"]
    content = PageContent(page.number + 1, width, height, [])
    lines: list[Json] = []
    for block in read["blocks"]:
        if block["type"] == 0:
            lines += block["lines"]
            continue
        x0, y0, x1, y1 = box = block["bbox"]
        if x1 - x0 < RULE_THICKNESS or y1 - y0 < RULE_THICKNESS:
            content.rules.append(box)
        else:
            (content.fills if block.get("isrect") else content.curves).append(box)
    # Asking for images in the read above would encode the pixels of each one.
    if not lines or _has_images(page):
        content.images = [image["bbox"] for image in page.get_image_info()]

    direction = 0
    if lines and min(map(itemgetter("dir"), lines))[0] <= LEVEL:
        direction = _main_direction(lines)
        _turn_upright(content, lines, -direction)
        content.asides = _asides([line for line in lines if _direction(line) != direction])
        lines = [line for line in lines if _direction(line) == direction]
    content.turns = (direction + page.rotation // 90) % 4
    content.runs = _runs_of(chain.from_iterable(map(itemgetter("spans"), lines)))
    if not direction:
        _respell(content, text_page)
    return content


@contextmanager
def without_refinements() -> Iterator[None]:
    """Both switches belong to the process, and pictures for people want them back."""
    # Colours are only compared, and setting up their profiles takes longer than a short file.
    pymupdf.TOOLS.set_icc(False)
    # Correcting the height of each character is a third of the cost; `_runs_of` does it by span.
    pymupdf.TOOLS.unset_quad_corrections(True)
    try:
        yield
    finally:
        pymupdf.TOOLS.set_icc(True)
        pymupdf.TOOLS.unset_quad_corrections(False)


def _asides(lines: list[Json]) -> list[Run]:
    asides = []
    for line in lines:
        if text := "".join(span["text"] for span in line["spans"]).strip():
            x0, y0, x1, y1 = line["bbox"]
            asides.append(Run(x0, y0, x1, y1, text, y1, Style(line["spans"][0]["size"])))
    return asides


def _has_images(page: pymupdf.Page) -> bool:
    # Listing them is slow. Most pages name no external object, or share names and draw none.
    mupdf = pymupdf.mupdf
    resources = mupdf.ll_pdf_page_resources(mupdf.ll_pdf_page_from_fz_page(page.this.m_internal))
    named = mupdf.ll_pdf_dict_len(mupdf.ll_pdf_dict_gets(resources, "XObject"))
    return bool(named and DRAWS_OBJECT.search(page.read_contents()) and page.get_images())


def _respell(content: PageContent, text_page: pymupdf.TextPage) -> None:
    """Single glyphs cost twice as much to read, so only the pages that need them pay."""
    texts = [run.text for run in content.runs]
    if glyphs.has_right_to_left("".join(filterfalse(str.isascii, texts))):
        content.runs = glyphs.bidirectional_runs(
            [glyph for span in _glyphs_by_span(text_page) for glyph in span]
        )
    elif any(map(glyphs.is_spaced_out, [text for text in texts if text[1:4:2] == "  "])):
        closed = {
            text: glyphs.close_up(span).strip()
            for span in _glyphs_by_span(text_page)
            if glyphs.is_spaced_out(text := "".join(glyph.text for glyph in span).strip())
        }
        for run in content.runs:
            text = run.text.rstrip()
            run.text = closed.get(text, text) + run.text[len(text) :]


def _glyphs_by_span(text_page: pymupdf.TextPage) -> Iterator[list[Run]]:
    for block in text_page.extractRAWDICT()["blocks"]:
        for line in block.get("lines", ()):
            for span in line["spans"] if _direction(line) == 0 else ():
                style = _style(*_look_of(span))
                yield [_glyph(char, style) for char in span["chars"]]


def _glyph(char: Json, style: Style) -> Run:
    x0, y0, x1, y1 = char["bbox"]
    return Run(x0, y0, x1, y1, char["c"], char["origin"][1], style)


def _direction(line: Json) -> int | None:
    """Clockwise quarter turns from upright, or None for a slanted line."""
    across, down = line["dir"]
    if across > LEVEL:
        return 0
    return 1 if down > LEVEL else 2 if across < -LEVEL else 3 if down < -LEVEL else None


def _main_direction(lines: list[Json]) -> int:
    characters = [0, 0, 0, 0]
    for line in lines:
        if (direction := _direction(line)) is not None:
            characters[direction] += sum(len(span["text"]) for span in line["spans"])
    return characters.index(max(characters))


def _turn_upright(content: PageContent, lines: list[Json], turns: int) -> None:
    frame = turns, content.width, content.height
    for line in lines:
        line["bbox"] = turned(line["bbox"], *frame)
        for span in line["spans"]:
            span["bbox"] = turned(span["bbox"], *frame)
            span["origin"] = turned(span["origin"] * 2, *frame)[:2]
    for shapes in (content.rules, content.fills, content.curves, content.images):
        shapes[:] = [turned(shape, *frame) for shape in shapes]
    if turns % 2:
        content.width, content.height = content.height, content.width


def _runs_of(spans: Iterable[Json]) -> list[Run]:
    runs: list[Run] = []
    look, style = None, _style("", 0, 0, 0)
    for span in spans:
        raw = span["text"]
        text = raw.strip()
        if text != raw and raw[0].isspace() and runs and runs[-1].text[-1] != " ":
            runs[-1].text += " "
        if not text:
            continue
        size, baseline = span["size"], span["origin"][1]
        x0, y0, x1, y1 = span["bbox"]
        if text != raw:
            before = raw.index(text[0])
            after = len(raw) - len(text) - before
            space = min(SPACE_WIDTH * size, (x1 - x0) / len(raw))
            if FIGURE.fullmatch(text):
                # Its width is known, and the spaces that pad a table's cell may be far apart.
                padding = x1 - x0 - sum(widths.natural(text)) * size
                space = max(space, padding / (before + after))
            x0, x1 = x0 + before * space, x1 - after * space
            if after:
                text += " "
        if y1 - y0 < size:
            y0, y1 = baseline - ASCENT * size, baseline + (1 - ASCENT) * size
        if (own := _look_of(span)) != look:
            look, style = own, _style(*own)
        runs.append(Run(x0, y0, x1, y1, text, baseline, style))
    return runs


@lru_cache(maxsize=1024)
def _style(font: str, size: float, flags: int, color: int) -> Style:
    bold = bool(flags & pymupdf.TEXT_FONT_BOLD or BOLD_NAME.search(font))
    return Style(
        max(round(size, 1), 0.1), bold, bool(flags & pymupdf.TEXT_FONT_ITALIC), color, font
    )
