import pytest

from docmill.errors import DocumentFault, Refused, Throttled
from docmill.ir import Box
from docmill.parse.vendors.base import Forgotten
from docmill.parse.vendors.llamaparse import LlamaParse
from tests.support.llamaparse_standin import LlamaParseStandIn, item
from tests.support.vendor_uploads import outline, serving, upload

TOP, LOW = (10, 20, 110, 40), (10, 50, 110, 70)


def test_items_become_elements():
    entry = item("text", "Pay", TOP, value="Pay")
    inner = item("list", "- in euros", LOW, items=[item("text", "in euros", LOW)], ordered=False)
    items = [
        item("header", "**Acme** Ltd", TOP, items=[]),
        item("heading", "### 2. **Fées**", TOP, level=3),
        item("text", "See [the terms](https://example.com).", TOP),
        item("link", "[the terms](https://example.com)", TOP, text="the terms"),
        item("link", "[Home](https://example.com)", TOP, text="Home"),
        item("list", "4. Pay\n   - in euros", (10, 20, 110, 70), items=[entry, inner]),
        item("image", "![A map](map.png)", LOW, caption="A map"),
        item("code", "```\na < b\n```", LOW, value="a < b"),
        item("a-later-kind", "Still read", LOW),
    ]
    page = {"page_number": 1, "page_width": 612, "page_height": 792, "success": True}
    document = LlamaParse({}).convert({"items": [{**page, "items": items}], "metadata": None})
    assert outline(document) == [
        ("furniture", 0, "Acme Ltd"),
        ("heading", 3, "2. Fées"),
        ("paragraph", 0, "See the terms."),
        ("paragraph", 0, "Home"),
        ("list_item", 0, "4. Pay"),
        ("list_item", 1, "in euros"),
        ("figure", 0, "A map"),
        ("code", 0, "a < b"),
        ("paragraph", 0, "Still read"),
    ]
    assert [e.boxes for e in document.elements[4:6]] == [[Box(1, *TOP)], [Box(1, *LOW)]]
    assert document.pages[0].ocr_confidence is None


def test_a_wrong_option_or_no_credit_is_no_fault_of_the_document(monkeypatch):
    with serving(LlamaParseStandIn, monkeypatch) as server:
        with pytest.raises(Refused, match="tier"):
            LlamaParse({"tier": "fast"}).check()
        with pytest.raises(Refused, match="version"):
            LlamaParse({"version": "1999-01-01"}).submit(upload())
        server.has_credits = False
        with pytest.raises(Refused, match="402"):
            LlamaParse({}).submit(upload())


def test_the_sdk_does_not_repeat_an_upload(monkeypatch):
    with serving(LlamaParseStandIn, monkeypatch) as server:
        server.throttle_every = 1
        with pytest.raises(Throttled):
            LlamaParse({}).submit(upload())
        assert server.requests == 1


@pytest.mark.parametrize(
    ("error", "fault"), [("INTERNAL_ERROR", Forgotten), ("Cannot read: Salaries", DocumentFault)]
)
def test_a_failed_job_is_blamed_without_quoting(monkeypatch, error, fault):
    with serving(LlamaParseStandIn, monkeypatch) as server:
        server.outcome, server.error, server.polls_needed = "failed", error, 0
        vendor = LlamaParse({})
        job = vendor.submit(upload())
        with pytest.raises(fault) as raised:
            vendor.poll(job)
        assert error not in str(raised.value)
