import textwrap

import pytest

from tests.support.office import outline, parsed

PROSE = (
    "The café keeps its invoices for six years. After that they are shredded, unless an auditor "
    "has asked for them in writing or a dispute about them is still open before a court."
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_read_alike(encoding, newline):
    data = newline.join([PROSE, PROSE]).encode(encoding)
    assert outline(parsed(data, ".txt")) == [("paragraph", 0, PROSE)] * 2


@pytest.mark.parametrize("suffix", [".csv", ".txt", ".md"])
@pytest.mark.parametrize(("encoding", "doubted"), [("cp1252", True), ("utf-8", False)])
def test_a_code_page_that_no_words_settle_is_flagged(suffix, encoding, doubted):
    text = "Date,Amount\n" + "".join(f"2023-01-0{day},£{day * 37}.50\n" for day in range(1, 9))
    kinds = [flag.kind for flag in parsed(text.encode(encoding), suffix).flags]
    assert ("guessed_encoding" in kinds) == doubted


def test_hard_wrapped_lines_are_joined():
    text = "\n\n".join([textwrap.fill(PROSE, 44)] * 6)
    assert outline(parsed(text, ".txt")) == [("paragraph", 0, PROSE)] * 6


def test_evident_headings_and_their_levels():
    titles = ["PART I", "1. Definitions", "PART II", "1. Obligations"]
    text = "\n".join([*titles[:2], PROSE, *titles[2:], PROSE, "", "Notes", "=====", PROSE])
    headings = [(level, t) for kind, level, t in outline(parsed(text, ".txt")) if kind == "heading"]
    assert headings == [*zip([1, 2, 1, 2], titles, strict=True), (1, "Notes")]


@pytest.mark.parametrize(
    "lines", ["1. The buyer pays the freight.", "1. Apples\n2. Pears\n3. Plums", "(a)\tRed Wine"]
)
def test_sentences_and_short_items_stay_list_items(lines):
    items = [("list_item", 0, line.replace("\t", " ")) for line in lines.split("\n")]
    assert outline(parsed(f"{lines}\n{PROSE}", ".txt"))[:-1] == items


def test_an_unbroken_string_is_kept_whole():
    texts = ["Before.", "x1" * 50_000, "After."]
    assert [e.text for e in parsed("\n\n".join(texts), ".txt").elements] == texts


@pytest.mark.parametrize(
    "line",
    [
        "2024-01-02 10:00:00 INFO the worker started its next job",
        "pump\t2\tkept in the store at the northern branch office",
        "Site: building seven of the northern branch, second floor",
    ],
)
def test_records_are_not_wrapped_prose(line):
    assert outline(parsed(f"{line}\n" * 3, ".txt")) == [("paragraph", 0, line)] * 3


def test_a_coloured_log_is_text():
    assert parsed("\x1b[31mERROR\x1b[0m no oil", ".log").elements[0].text == "ERROR no oil"


def test_wrapped_chinese_gains_no_spaces():
    line = "水泵每周需要加油" * 6
    assert parsed(f"{line}\n{line}", ".txt").elements[0].text == line * 2
