import pytest
from hypothesis import given
from hypothesis import strategies as st

from docmill.answer import sentences, support

POLICY = (
    "Staff get twenty-five days of paid leave. Contractors get 10 days of paid leave. "
    "Interns may not carry leave over. Acme pays a bonus of $1,200.50 in March. "
    "Sales increased by 4% in the northern region. Requests go to the manager, not to payroll.\n"
    "Visitors shall not:\n(a) photograph the laboratory"
)


@pytest.mark.parametrize(
    ("claim", "quoted"),
    [
        ("Staff get 25 days of paid leave.", ["Staff get"]),
        ("Staff get 25 days and contractors get 10 days.", ["Staff get", "Contractors"]),
        ("Interns cannot carry leave over.", ["Interns"]),
        ("In March, Acme pays a $1200.5 bonus.", ["Acme"]),
        ("Requests go to the manager.", ["Requests"]),
        ("Visitors shall not photograph the laboratory.", ["(a)"]),
    ],
)
def test_a_faithful_sentence_gets_its_quotes(hit, claim, quoted):
    quotes = support.find(claim, [hit(POLICY)])
    assert len(quotes) == len(quoted)
    assert all(map(str.startswith, (quote.text for quote in quotes), quoted))


@pytest.mark.parametrize(
    "claim",
    [
        "Staff get 30 days of paid leave.",
        "Contractors get 25 days of paid leave.",
        "Contractors get 10 weeks of paid leave.",
        "Staff get 10 days and contractors get 25 days.",
        "Interns may carry leave over.",
        "Contractors do not get paid leave.",
        "In March, Globex pays a bonus of $1,200.50.",
        "Sales decreased by 4% in the northern region.",
        "Requests go to payroll.",
        "Requests do not go to the manager.",
        "Visitors shall photograph the laboratory.",
        "Staff get a free car and a parking space.",
        "Staff get 25 days of paid leave ![](//leave/25).",
    ],
)
def test_an_unfaithful_sentence_gets_none(hit, claim):
    assert support.find(claim, [hit(POLICY)]) == []


@pytest.mark.parametrize(("figure", "right"), [("600", True), ("500", False), ("70", False)])
def test_a_tables_figure_must_be_in_the_row_and_year_named(hit, figure, right):
    text = " | 2022 | 2021\nRevenue | 600 | 500\nTax | 70 | 60"
    table = hit(text, type="table", payload={"caption": "", "columns": ["", "2022", "2021"]})
    assert bool(support.find(f"Revenue in 2022 was {figure}.", [table])) == right


def test_marks_stay_with_their_sentence():
    text = "Acme Inc. Ltd pays 1.5%. [1][2] It is due [3]. 假期十天。[4]完"
    assert [sentence.strip() for sentence in sentences.arriving(text)] == [
        "Acme Inc. Ltd pays 1.5%. [1][2]",
        "It is due [3].",
        "假期十天。[4]",
        "完",
    ]


@given(st.lists(st.text("Aa1 .\n[]。", max_size=6)))
def test_no_text_is_lost_between_pieces(pieces):
    assert "".join(sentences.arriving(pieces)) == "".join(pieces)


@given(st.text("[]1, ［］", max_size=12))
def test_defused_text_holds_no_mark(text):
    assert not sentences.MARK.search(sentences.defused(text))
