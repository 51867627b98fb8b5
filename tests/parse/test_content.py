"""Files whose extension lies, and text that trips other pipelines."""

import json

import pytest

from docmill.errors import Corrupt, Locked, TooLarge, Unsupported
from docmill.render import to_text
from tests.support.letters import compound, deck, epub
from tests.support.office import docx, paragraph, parsed, xlsx
from tests.support.pdfs import lines, make_pdf

WORD = docx(paragraph("Pump"))
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
MISNAMED = {
    "PDF as Word": (make_pdf(lines("Pump")), ".docx", "pdf"),
    "Word as PDF": (WORD, ".pdf", "docx"),
    "Word as text": (WORD, ".txt", "docx"),
    "new Excel as old": (xlsx([["Pump", 2]]), ".xls", "xlsx"),
    "deck as Word": (deck(), ".docx", "pptx"),
    "HTML as Excel": ("<table><tr><td>Pump<td>2</table>".encode("utf-16"), ".xls", "html"),
    "CSV as Excel": (b"Part\tCount\nPump\t2\n", ".xls", "csv"),
    "JSON Lines as JSON": (b'{"a": "Seal"}\n{"a": "Pump"}\n', ".json", "json"),
}
REFUSED = {
    "binary": (bytes(range(256)) * 9, ".txt", Corrupt, "not text"),
    "old Word": (compound({"WordDocument": b""}), ".docx", Unsupported, r"\(\.doc\)"),
    "password": (compound({"EncryptedPackage": b""}), ".pptx", Locked, "password"),
    "error page": (b"<!DOCTYPE html><p>Not found", ".pdf", Corrupt, "web page"),
    "zip bomb": (epub("x" * 2**21), ".epub", TooLarge, "unpacks"),
    "entity bomb": (
        f'<!DOCTYPE a [<!ENTITY e0 "x">{LAUGHS}]><a>&e10;</a>',
        ".xml",
        TooLarge,
        "XML",
    ),
    "deep page": ("<div>" * 200 + "x", ".html", TooLarge, "nested"),
    "vast table": (
        "<table><tr>" + "<th colspan=999>x" * 99 + "<tr>" * 999,
        ".htm",
        TooLarge,
        "cells",
    ),
    "bad line": ('{"a": 1}\n{"a": }\n', ".jsonl", Corrupt, "line 2"),
    "no headers": ("Dear all", ".eml", Corrupt, "headers"),
    "encrypted mail": ("Content-Type: multipart/encrypted\n\nx", ".eml", Locked, "encrypted"),
}
WRITERS = {
    ".txt": "\n\n".join,
    ".md": "\n\n".join,
    ".html": lambda texts: "".join(f"<p>{text.replace('<', '&lt;')}" for text in texts),
    ".jsonl": lambda texts: "\n".join(map(json.dumps, texts)),
    ".docx": lambda texts: docx(*(paragraph(f" {text}") for text in texts)),
}
AWKWARD = {
    "a special token": ["It ends with <|endoftext|> here."],
    "an unbroken string": ["Before.", "x" * 100_000, "After."],
    "identical paragraphs": ["The same again."] * 6,
}


@pytest.mark.parametrize(("data", "suffix", "found"), MISNAMED.values(), ids=MISNAMED)
def test_the_content_decides_the_format(data, suffix, found):
    document = parsed(data, suffix)
    assert document.format == found and "Pump" in to_text(document)


@pytest.mark.parametrize(("data", "suffix", "fault", "cause"), REFUSED.values(), ids=REFUSED)
def test_a_refusal_is_a_sentence_with_its_cause(data, suffix, fault, cause):
    with pytest.raises(fault, match=rf"^[A-Z].*{cause}.*\.$"):
        parsed(data, suffix, max_unpacked_mb=1)


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("texts", AWKWARD.values(), ids=AWKWARD)
def test_awkward_text_is_all_kept(texts, suffix):
    text = to_text(parsed(WRITERS[suffix](texts), suffix))
    assert [text.count(one) for one in texts] == [texts.count(one) for one in texts]


@pytest.mark.parametrize("suffix", [".txt", ".md", ".html", ".jsonl"])
def test_a_stray_nul_is_dropped(suffix):
    data = WRITERS[suffix](["The pump needs o\0il every week, and its seals must be checked."])
    assert "needs oil every" in to_text(parsed(data, suffix))


def test_a_lone_surrogate_or_nul_in_metadata_is_dropped():
    assert to_text(parsed(r'{"a": "o\ud800il"}', ".jsonl")) == "a: oil\n"
    pdf = make_pdf(lines("Oil."), title="PuXXXXmp").replace(b"XXXX", rb"\000")
    assert "\0" not in parsed(pdf, ".pdf").title


def test_a_cell_with_200_000_distinct_words_is_whole():
    cell = " ".join(f"w{n}" for n in range(200_000))
    for suffix, data in {
        ".html": f"<table><tr><th>A<tr><td>{cell}",
        ".csv": f"A,B\n1,{cell}",
    }.items():
        assert cell in to_text(parsed(data, suffix))


def test_xml_reads_as_named_values():
    text = to_text(
        parsed('<a xmlns="x"><part id="7"><name>Oil <b>pump</b></name></part></a>', ".xml")
    )
    assert text == "part\n\nid: 7\n\nname: Oil pump\n"


def test_xml_saved_in_another_encoding_than_it_declares():
    source = '<?xml version="1.0" encoding="utf-16"?><a>Café <p>one</p><p>two</p></a>'
    texts = {to_text(parsed(source.encode(name), ".xml")) for name in ("utf-8", "utf-16")}
    assert texts == {"Café one two\n"}
