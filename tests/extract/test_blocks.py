import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docmill.embed.tokens import Tokenizer
from docmill.extract import METHODS, extract_blocks
from docmill.extract.budget import Budget
from docmill.extract.semantic import passages
from docmill.ir import Box, Document, Element, SheetOrigin, Table
from docmill.quality.measures import lost_characters
from tests.support.openai_standin import bag_of_words
from tests.support.site import prose

BUDGET = Budget(Tokenizer.estimating(254), 400)


def blocks_of(*elements, method="structural"):
    document = Document(format="test", elements=list(elements))
    vectors = [bag_of_words(text, 256) for text in passages(document, BUDGET)]
    return extract_blocks(document, method, BUDGET, vectors)


def heading(text, level=1):
    return Element(kind="heading", text=text, level=level)


def paragraph(text, **fields):
    return Element(kind="paragraph", text=text, **fields)


def test_blocks_never_cross_a_heading():
    blocks = blocks_of(
        heading("A"), paragraph("One."), paragraph("Two."), heading("B", 2), paragraph("Three."),
        Element(kind="furniture", text="Page 1"), heading("C"), paragraph("Four."),
    )  # fmt: skip
    assert [(block.heading_path, block.text) for block in blocks] == [
        (["A"], "One.\nTwo."),
        (["A", "B"], "Three."),
        (["C"], "Four."),
    ]


def test_a_heading_with_nothing_under_it_is_kept_as_text():
    blocks = blocks_of(heading("Reserved"), heading("Fees"), paragraph("None."), heading("End"))
    assert [block.text for block in blocks] == ["Reserved\nNone.", "End"]


def test_a_long_paragraph_splits_at_sentences_and_cites_the_right_page():
    first, second = (prose(seed, 12).replace("\n\n", " ") for seed in (1, 2))
    boxes = [Box(1, 0, 0, 9, 9), Box(2, 0, 0, 9, 9)]
    blocks = blocks_of(paragraph(f"{first} {second}", boxes=boxes, box_starts=[len(first) + 1]))
    assert all(block.text.endswith(".") for block in blocks)
    assert (blocks[0].page_end, blocks[-1].page_start) == (1, 2)


def test_a_long_table_splits_between_rows_and_repeats_its_header():
    rows = [["Item", "2023", "2024"], *([f"Part {n}", f"{n}00", f"{n}50"] for n in range(300))]
    boxes = [Box(1 + n // 200, 0, n, 9, n + 1) for n in range(301)]
    table = Element(kind="table", table=Table(rows=rows, header_rows=1, row_boxes=boxes))
    blocks = blocks_of(paragraph("(In millions)"), table)

    assert len(blocks) > 5 and {block.type for block in blocks} == {"table"}
    assert all(b.text.startswith("(In millions)\nItem | 2023 | 2024\n") for b in blocks)
    assert [row for block in blocks for row in block.payload["rows"]] == rows[1:]
    assert blocks[-1].text.endswith("Part 299 | 29900 | 29950") and blocks[-1].page_start == 2
    assert "29900" not in blocks[-1].embedded_text
    assert max(BUDGET.size(block.text) for block in blocks) <= 400


def test_a_sheets_block_cites_its_cells():
    origin = SheetOrigin(sheet="Q1", first_column="B", last_column="C", row_numbers=[3, 4, 6])
    table = Table(rows=[["City", "Fee"], ["Oslo", "5"], ["Rome", ""]], header_rows=1, origin=origin)
    [block] = blocks_of(Element(kind="table", table=table))
    assert block.text == "City: Oslo | Fee: 5\nCity: Rome"
    assert (block.payload["sheet"], block.payload["range"]) == ("Q1", "B3:C6")


def test_an_edit_seldom_changes_more_than_three_blocks():
    changed = []
    for seed in range(60):
        texts = prose(seed, 60).split("\n\n")
        before = {block.text for block in blocks_of(*map(paragraph, texts))}
        texts[random.Random(seed).randrange(5)] = prose(seed + 1_000)
        changed.append(len({b.text for b in blocks_of(*map(paragraph, texts))} - before))
    assert max(changed) <= 4 and changed.count(4) <= 1


def about(topic, count):
    chance = random.Random(topic)
    vocabulary = [f"{topic}{letter}" for letter in "abcdefgh"]
    return [" ".join(chance.sample(vocabulary, 6)) + "." for _ in range(count)]


def test_semantic_blocks_end_where_the_topic_does():
    topics = [about("cat", 4), about("tax", 7), about("sea", 3)]
    elements = [paragraph(text) for topic in topics for text in topic]
    assert len(blocks_of(*elements)) == 1
    blocks = blocks_of(*elements, method="semantic")
    assert [block.text.split("\n") for block in blocks] == topics


def test_semantic_blocks_far_from_an_edit_stay_as_they_were():
    elements = [paragraph(text) for text in prose(1, 80).split("\n\n")]
    before = blocks_of(*elements, method="semantic")
    after = blocks_of(paragraph(prose(2)), *elements, method="semantic")
    assert len(before) > 15
    assert 1 <= len({block.text for block in after} - {block.text for block in before}) <= 4


words = st.sampled_from(["a", "Word.", "12,5", "\n", "日本語。", "x" * 700, "; ", prose(0, 9)])
texts = st.lists(words, min_size=1, max_size=5).map(" ".join).map(str.strip).filter(bool)


@st.composite
def tables(draw):
    row = st.lists(st.just("") | texts, min_size=2, max_size=2)
    rows = draw(st.lists(row, min_size=1, max_size=4))
    numbers = list(range(1, len(rows) + 1))
    sheet = SheetOrigin(sheet="S", first_column="A", last_column="B", row_numbers=numbers)
    origin, header_rows = draw(st.sampled_from([None, sheet])), draw(st.integers(0, len(rows)))
    table = Table(rows=rows, header_rows=header_rows, origin=origin)
    return Element(kind="table", text=draw(st.just("") | texts), table=table)


kinds = st.sampled_from(["heading", "paragraph", "list_item", "figure", "code"])
elements = tables() | st.builds(Element, kind=kinds, text=texts, level=st.integers(1, 3))


@pytest.mark.parametrize("method", METHODS)
@given(elements=st.lists(elements, max_size=6))
def test_no_text_is_lost_and_the_model_reads_all_that_it_is_given(method, elements):
    document = Document(format="test", elements=elements)
    blocks = blocks_of(*elements, method=method)
    assert lost_characters(document, blocks) == 0
    assert all(block.text.strip() and block.embedded_text.strip() for block in blocks)
    assert all(size <= 254 for size in BUDGET.tokenizer.count([b.embedded_text for b in blocks]))
