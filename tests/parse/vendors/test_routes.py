"""The `parsers` setting, the pages that it sends, and what comes back in their place."""

import pytest

from docmill import Docmill
from docmill.errors import Locked, UsageError
from docmill.ir import Box, Document, Element, Page, Table
from docmill.parse.vendors import pages
from docmill.parse.vendors.routes import routes_of
from docmill.settings import load_settings
from tests.support.azure_standin import AzureStandIn
from tests.support.pdfs import make_pdf, paragraph
from tests.support.vendor_standin import CONFIDENCE
from tests.support.vendor_uploads import serving


def routes(**settings):
    return routes_of(load_settings(**settings))


def on(*numbers):
    return [Box(number, 0, 0, 1, 1) for number in numbers]


def document(elements, *confidences):
    numbered = enumerate(confidences, 1)
    sheets = [Page(number=n, width=1, height=1, ocr_confidence=c) for n, c in numbered]
    return Document(format="pdf", pages=sheets, elements=elements)


def test_the_narrowest_name_wins():
    found = routes(parsers={".PNG": "Textract", "image": "llamaparse", "scanned": "azure"})
    assert {
        suffix: (found[suffix].name, found[suffix].pages) for suffix in (".pdf", ".png", ".jpg")
    } == {
        ".pdf": ("azure", "scanned"),
        ".png": ("textract", "all"),
        ".jpg": ("llamaparse", "all"),
    }
    assert ".docx" not in found


@pytest.mark.parametrize(
    ("parsers", "options", "cause"),
    [
        ({"pdf": "textrakt"}, {}, "names no back end"),
        ({"xlsx": "textract"}, {}, "cannot be used for 'xlsx'"),
        ({"pdf": "azure"}, {"azure": {"key": "secret"}}, "has no key"),
        ({"scanned": "azure", "low_confidence": "azure"}, {}, "only one"),
    ],
)
def test_a_wrong_setting_names_its_cause(parsers, options, cause):
    with pytest.raises(UsageError, match=cause):
        routes(parsers=parsers, parser_options=options)


def test_options_are_in_the_cache_key_but_addresses_are_not():
    def recipe(**options):
        return routes(parsers={"pdf": "marker"}, parser_options={"marker": options})[".pdf"].recipe

    assert recipe() == recipe(url="http://user:secret@localhost") != recipe(mode="fast")


def test_the_rules_choose_scans_or_only_the_doubtful_ones():
    own = document([Element(kind="figure", boxes=on(4))], None, 0.95, 0.4, None)
    assert [page.number for page in pages.choose(own, "scanned")] == [2, 3, 4]
    assert [page.number for page in pages.choose(own, "low_confidence")] == [3, 4]


def test_what_runs_over_a_replaced_page_keeps_its_other_parts():
    table = Table(rows=[["gone"], ["kept"]], header_rows=1, row_boxes=on(2, 3))
    own = [
        Element(kind="paragraph", text="Kept g0ne", boxes=on(1, 2), box_starts=[5]),
        Element(kind="paragraph", text="G0ne", boxes=on(2)),
        Element(kind="table", table=table, boxes=on(2, 3)),
    ]
    own = document(own, None, 0.4, None)
    read = document([Element(kind="paragraph", text="New", boxes=on(1))], 0.9)
    pages.fit(read, own.pages[1:2], "It")
    merged = pages.merge(own, read).elements
    assert [(e.text, e.boxes) for e in merged] == [("Kept", on(1)), ("New", on(2)), ("", on(3))]
    assert merged[2].table == Table(rows=[["kept"]], row_boxes=on(3))


def test_parse_sends_only_the_scanned_page(tmp_path, monkeypatch):
    def parse(content):
        (tmp_path / "file.pdf").write_bytes(content)
        return mill.parse(tmp_path / "file.pdf")

    settings = {"parsers": {"scanned": "azure"}, "retry_seconds": 0.001, "layout_model": "never"}
    with serving(AzureStandIn, monkeypatch) as server, Docmill(workers=1, **settings) as mill:
        assert parse(make_pdf(paragraph())).elements
        with pytest.raises(Locked):
            parse(make_pdf("picture", password="secret"))
        assert not server.jobs
        parsed = parse(make_pdf(paragraph("Before."), "picture", paragraph("After.")))
    assert [len(job.sheets) for job in server.jobs.values()] == [1]
    assert [(e.text, e.boxes[0].page) for e in parsed.elements] == [
        ("Before.", 1),
        ("Scanned notice", 2),
        ("Read remotely.", 2),
        ("", 2),
        ("After.", 3),
    ]
    assert parsed.elements[1].boxes == [(2, 72, 60, 250, 80)]
    assert [page.ocr_confidence for page in parsed.pages] == [None, CONFIDENCE, None]
