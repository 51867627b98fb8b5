import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docmill.errors import UsageError
from docmill.evaluate.calibration import best_threshold
from docmill.evaluate.comparing import compare, varied
from docmill.evaluate.judging import rank_of_answer
from docmill.evaluate.questions import Question, read_questions
from docmill.evaluate.results import Outcome, Scores
from docmill.results import Hit
from docmill.search.request import Query
from docmill.settings import Settings

GOOD = '{"question": "Why?", "document": "a.pdf", "pages": 3}'
WORDS = [f"w{number}" for number in range(200)]


def test_a_file_from_windows_reads_as_a_clean_one(tmp_path):
    path = tmp_path / "q.jsonl"
    path.write_bytes(f'\ufeff{GOOD}\r\n\r\n{{"question": "誰\u2028?", "document": ""}}'.encode())
    first, second = read_questions(path)
    assert (first.pages, second.document, second.line) == ([3], None, 3)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("{secret", "JSON object"),
        ('["secret"]', "JSON object"),
        ('{"query": "secret"}', '"question": Field required'),
        ('{"question": " ?"}', "no words"),
        ('{"question": "secret", "document": "a", "pages": [0]}', "pages"),
        ('{"question": "secret", "evidence": ["x"]}', 'need a "document"'),
    ],
)
def test_a_bad_line_is_named_and_not_quoted(tmp_path, line, cause):
    (tmp_path / "q.jsonl").write_text(f"{GOOD}\n{line}\n")
    with pytest.raises(UsageError, match=f"line 2: .*{cause}") as caught:
        read_questions(tmp_path / "q.jsonl")
    assert "secret" not in str(caught.value).partition("line 2")[2]


def hit(words=("x",), document="folder/a.pdf", pages=(None, None)):
    return Hit.model_construct(
        document=document, text=" ".join(words), page_start=pages[0], page_end=pages[1]
    )


@pytest.mark.parametrize(
    ("label", "wrong", "right"),
    [
        ({}, hit(document="data.pdf"), hit()),
        ({"pages": [3]}, hit(pages=(3, 5)), hit(pages=(2, 3))),
        ({"pages": [3]}, hit(), hit(pages=(3, 3))),
        ({"evidence": " ".join(WORDS[:13])}, hit(WORDS[:7]), hit(WORDS[:8])),
        ({"evidence": " ".join(WORDS)}, hit(WORDS[:32]), hit(WORDS[:33])),
        ({"evidence": "Net 30"}, hit(["30", "net"]), hit(["NET,", "30"])),
    ],
)
def test_which_hit_is_right(label, wrong, right):
    question = Question(question="Why?", document="a.pdf", **label)
    assert rank_of_answer(question, [wrong, right], 8) == 2
    assert rank_of_answer(question, [wrong, right], 1) is None


def test_large_blocks_buy_nothing():
    question = Question(question="Why?", document="a.pdf")
    assert rank_of_answer(question, [hit(["x" * 10_000], "b.pdf"), hit()], 8) is None


def outcome(rank, strength=0.0, document="a"):
    return Outcome.model_construct(rank=rank, strength=strength, document=document)


def scores(ranks):
    return Scores.model_construct(outcomes=[outcome(rank) for rank in ranks])


def test_a_steady_gain_is_told_from_chance():
    first = scores([None] * 10 + [1] * 90)
    steady = compare(first, scores([1] * 100), {})
    assert steady.p_value == 2 / 1024 and 0 < steady.hit_rate.low < 0.1 < steady.hit_rate.high
    mixed = compare(first, scores([1] * 91 + [None] * 9), {})
    assert (mixed.gained, mixed.lost, mixed.p_value) == (10, 9, 1) and mixed.hit_rate.low < 0


@settings(max_examples=20)
@given(st.lists(st.tuples(*[st.none() | st.integers(1, 8)] * 2), min_size=1, max_size=5))
def test_a_comparison_repeats_and_is_the_same_from_either_side(pairs):
    first, second = map(scores, zip(*pairs, strict=True))
    forth, back = compare(first, second, {}), compare(second, first, {})
    assert forth.mrr == compare(first, second, {}).mrr
    assert (forth.p_value, forth.hit_rate.mean) == (back.p_value, -back.hit_rate.mean)


def test_what_a_second_configuration_may_change():
    first = Query(""), Settings(reranker="local:a/b")
    query, changed = varied(*first, {"ef_search": "200", "reranker": "none"})
    assert (query.ef_search, changed.reranker) == (200, None)
    for changes in {"k": "3"}, {"ef_search": "many"}, {"mode": "magic"}:
        with pytest.raises(UsageError, match=next(iter(changes))):
            varied(*first, changes)


def test_the_threshold_lies_in_the_gap_and_ignores_misses():
    found = [outcome(1, strength) for strength in (0.1, 0.6, 0.7, 0.8, 0.9)]
    others = [outcome(None, 0.4, document=None)] * 50 + [outcome(None, 0.2)] * 50
    chosen = best_threshold(found + others)
    assert (chosen.threshold, chosen.answered, chosen.declined) == (0.5, 0.8, 1)
    with pytest.raises(UsageError, match="4 and 50"):
        best_threshold(found[1:] + others)
    with pytest.raises(UsageError, match="apart"):
        best_threshold([outcome(1, 0.3)] * 5 + others)
