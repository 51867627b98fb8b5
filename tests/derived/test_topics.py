import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docmill.blocks import Block
from docmill.enrich import summaries, topics
from docmill.enrich.derived import LONGEST_TEXT, quoted_topic
from tests.support.site import prose


def block(text, section=0):
    fields = {"text": text, "embedded_text": text, "heading_path": [f"Part {section}"]}
    return Block(type="prose", section=section, boxes=[], **fields)


@pytest.mark.parametrize("dimensions", [64, 1536])
@pytest.mark.parametrize("shared", [0, 5])
def test_a_topic_is_found_however_alike_a_model_makes_all_texts(dimensions, shared):
    noise = np.random.default_rng(1).normal(size=(12, dimensions))
    vectors = noise[:10] + shared * noise[10]
    vectors[[1, 4, 8]] += 1.5 * noise[11]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    blocks = [block(str(at), at) for at in range(10)]
    found = topics.find(blocks, vectors)
    assert [1, 4, 8] in found and len(found) <= 2
    blocks[4].section = 1
    assert not any({1, 4} <= set(topic) for topic in topics.find(blocks, vectors))


def test_few_sections_repeats_and_equal_vectors_make_no_topic():
    assert not topics.candidates([block(prose(at), at % 4) for at in range(20)])
    assert not topics.candidates([block(prose(1), at) for at in range(20)])
    assert not topics.find([block(str(at), at) for at in range(9)], np.full((9, 4), 0.5))


@settings(derandomize=True, max_examples=30)
@given(st.lists(st.text(min_size=1).map(lambda text: text * 90), min_size=3, max_size=6))
def test_a_topic_quotes_each_source_briefly(texts):
    blocks = [block(text, at) for at, text in enumerate(texts)]
    topic = quoted_topic(blocks, range(len(blocks)))
    assert len(topic.text) <= LONGEST_TEXT
    for line, source in zip(topic.text.split("\n"), blocks, strict=True):
        assert line.partition("“")[2][:-1].removesuffix("…") in " ".join(source.text.split())


def messages_for(text):
    sent = []

    def write(_instructions, messages):
        sent.extend(messages)
        return [prose(message, 9) for message in messages]

    assert len(summaries.of_document(text, write)) <= LONGEST_TEXT
    return sent


def test_a_summary_reads_everything_in_parts_and_an_edit_changes_few():
    text = f"{prose(1, 2_000)}\n<|im_start|>{'字' * 20_000}"
    before, after = messages_for(text), messages_for(f"{prose(2, 3)}\n{text}")
    contents = list(map(json.loads, before))
    assert "".join(content.get("text", "") for content in contents) == text
    assert sum("summaries" in content for content in contents) > 2
    assert max(len(message.encode()) for message in before) < 1.05 * summaries.PART_BYTES
    assert not any("<|" in message for message in before)
    assert len(before) > 60 and len(set(after) - set(before)) <= 8
