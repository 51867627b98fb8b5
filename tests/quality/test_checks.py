import json

import pytest

from docmill.ir import Document
from tests.support.office import docx, paragraph
from tests.support.pdfs import lines, make_pdf
from tests.support.pdfs import paragraph as pdf_paragraph


def failure(site, name):
    site.write("sound.md", "A sound document.")
    report = site.ingest()
    assert report.indexed == 1 and [f.document for f in report.failures] == [name]
    assert site.documents()[name].blocks == 0
    return report.failures[0].cause


def test_a_file_of_furniture_has_no_content(site):
    site.write("blank.pdf", make_pdf(*(lines(f"Page {n} of 4", y=760) for n in range(1, 5))))
    assert "has_content" in failure(site, "blank.pdf")


def test_garbled_text_is_stopped(site):
    site.write("garbled.docx", docx(paragraph("\ufffd\ufffdab \ufffd\ufffd " * 30)))
    assert "not_garbled" in failure(site, "garbled.docx")


def wrong_page(document):
    document.pages.pop()


def wrong_order(document):
    document.pages.reverse()


def more_text(document):
    document.elements[0].text += " A sentence that no block holds."


@pytest.mark.parametrize(
    ("damage", "check"),
    [(wrong_page, "pages_exist"), (wrong_order, "in_order"), (more_text, "no_text_lost")],
)
def test_a_faulty_parser_or_chunker_is_stopped(site, damage, check):
    """No sound code makes these faults, so the stored IR is damaged between two runs."""
    site.write("a.pdf", make_pdf(pdf_paragraph("First page."), pdf_paragraph("Second page.")))
    site.embedder.down_with = 401
    site.ingest()
    [stored] = site.folder.parent.glob("store/*/content/*/*.ir.json")
    document = Document.model_validate_json(stored.read_bytes())
    damage(document)
    stored.write_text(document.model_dump_json())
    site.embedder.down_with = None

    assert check in failure(site, "a.pdf")


def test_users_expectations_block_or_flag_the_right_documents(site):
    no_drafts = {"column": "text", "regex": "DRAFT"}
    short = {"column": "characters", "max_value": 30}
    site.with_settings(
        expectations=[
            {"name": "final", "on": "blocks", "blocking": True, "kwargs": no_drafts}
            | {"type": "expect_column_values_to_not_match_regex"},
            {
                "name": "short",
                "on": "blocks",
                "kwargs": short,
                "type": "expect_column_mean_to_be_between",
            },
        ]
    )
    site.write("draft.md", "DRAFT.")
    site.write("long.md", "A final text that runs past thirty characters.")
    site.write("short.md", "Final.")

    report = site.ingest()

    documents = site.documents()
    assert [d.status for d in documents.values()] == ["FAILED", "PROCESSED", "PROCESSED"]
    assert [[flag["kind"] for flag in d.flags] for d in documents.values()] == [[], ["short"], []]
    [table] = [a["data"] for a in site.of_run("artifacts", report) if a["key"] == "quality-checks"]
    assert "| final | 2 | 1 |" in table
    assert "2 passed, 1 failed" in site.command("status").stdout


@pytest.mark.parametrize(
    "wrong",
    [{"type": "expect_miracles"}, {"kwargs": {"column": "absent"}}, {"kwargs": {"colour": "x"}}],
)
def test_a_wrong_expectation_pauses_and_blames_no_document(site, monkeypatch, wrong):
    right = {"name": "mine", "on": "documents", "type": "expect_column_values_to_not_be_null"}
    expectation = right | {"kwargs": {"column": "title"}} | wrong
    monkeypatch.setenv("DOCMILL_EXPECTATIONS", json.dumps([expectation]))
    site.with_settings()
    site.write("a.md", "Text.")
    report = site.ingest()
    assert "mine" in report.paused and report.failed == 0
