import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docmill.db.reader import reading
from docmill.search.lists import Lists, Recent
from docmill.search.terms import terms
from docmill.search.view import View
from tests.support.site import prose


def first(site, query, **options):
    return site.mill.search(query, **options).hits[0]


@pytest.mark.parametrize(
    ("code", "parts"),
    [("E4012", "4012"), ("ERR_CONN_RESET", "conn reset"), ("10-K", "10k 10"), ("FY2018", "2018")],
)
def test_a_code_matches_whole_and_by_its_parts(code, parts):
    assert set(terms(parts)) <= set(terms(f"See {code}."))
    assert set(terms(code.lower())) == set(terms(code)) and len(terms(code)) > 2


@given(st.text(), st.text())
def test_terms_do_not_depend_on_their_neighbours(a, b):
    assert terms(f"{a} . {b}") == terms(a) + terms(b)


def test_codes_accents_and_unspaced_scripts_are_found_first(site):
    wanted = {
        "how do I fix E4012": "E4012 means disk full.",
        "eglise": "La vieille église est fermée.",
        "保密义务": "乙方应当承担保密义务并赔偿损失。",
        "契約": "この契約は来年まで有効です。",
        "ERR_CONN_RESET": "ERR_CONN_RESET comes from the proxy.",
    }
    decoys = ["How do I fix a flat tyre?", "E4013 means no disk.", "Reset the conn after an err."]
    for number, text in enumerate([*wanted.values(), *decoys, prose(1, 30)]):
        site.write(f"{number}.md", text)
    site.ingest()
    assert {query: first(site, query).text for query in wanted} == wanted


def test_the_document_that_a_question_names_comes_first_but_not_alone(site):
    for name in "NorthWind_2021", "NorthWind_2022", "contoso-2022":
        site.write(f"{name}.md", f"{prose(name, 9)}\n\n# Dividends\n\nThe dividend was raised.")
    site.ingest()
    hits = site.mill.search("Was the dividend of North Wind raised in FY2022?", 50).hits
    assert (hits[0].document, hits[0].heading_path) == ("NorthWind_2022.md", ["Dividends"])
    assert "contoso-2022.md" in {hit.document for hit in hits}

    (site.folder / "contoso-2022.md").rename(site.folder / "fabrikam.md")
    assert site.ingest().embedded == 0
    assert first(site, "Fabrikam's dividend").document == "fabrikam.md"


def test_modes_filters_and_neighbours(site):
    site.write("a/one_1.md", "# A\n\nHeron.\n\n# B\n\nPelican.\n\n# C\n\nStork.")
    site.write("a/onex1.md", "| Bird |\n| --- |\n| Pelican |")
    site.write("ab/two.md", "Pelican again.")
    site.ingest()

    def documents(**options):
        return sorted(hit.document for hit in site.mill.search("Pelican", **options).hits)

    assert len(documents(mode="vector")) == len(documents()) == 5
    asked = len(site.embedder.requests)
    assert len(documents(mode="keyword")) == 3 and len(site.embedder.requests) == asked
    assert documents(types=["table"]) == ["a/onex1.md"]
    assert documents(documents=["two.md"]) == documents(path="*b/*.md") == ["ab/two.md"]
    assert len(documents(path="a/")) == 4 and documents(path="a/one_1.md") == ["a/one_1.md"] * 3
    assert documents(documents=["absent.md"]) == []
    hit = first(site, "Pelican", documents=["a/one_1.md"], neighbours=2)
    assert [near.text for near in [*hit.before, hit, *hit.after]] == [
        "Heron.",
        "Pelican.",
        "Stork.",
    ]


def test_bm25_counts_only_live_blocks_that_the_caller_sees(site):
    site.write("open/a.md", "pelican pelican heron")
    site.write("open/b.md", "pelican " * 9)
    site.write("hr/c.md", "pelican")
    site.ingest("open")
    site.ingest("hr", roles=["hr"])
    site.write("open/b.md", "stork")
    site.ingest("open")

    with reading(site.mill._runtime.database, "default", []) as reader:
        scores = Lists(reader, View.of(reader), {"pelican"}, Recent()).bm25({"pelican": 1})
    by_hand = math.log(1 + 1.5 / 1.5) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 3 / 2))
    assert list(scores[scores > 0]) == [pytest.approx(by_hand)]


def test_a_page_is_full_among_20_000_blocks_that_the_caller_may_not_see(site):
    def sections(word, count):
        return "".join(f"# {n}\n\n{word} {prose(n % 50)[:30]}\n\n" for n in range(count))

    site.with_settings(dimensions=16)
    site.write("secret/a.md", sections("Pelican", 20_000))
    site.write("few/b.md", sections("Heron", 50))
    site.write("many/c.md", sections("Stork", 2_100))
    for name in "few", "many", "secret":
        site.ingest(name, roles=[name])
    assert site.sql("SELECT 1 FROM pg_indexes WHERE indexname LIKE '%hnsw'")

    for role, document in ("few", "b.md"), ("many", "c.md"):
        for mode in "hybrid", "vector":
            hits = site.mill.search("Pelican", 20, roles=[role], mode=mode).hits
            assert [hit.document for hit in hits] == [document] * 20
