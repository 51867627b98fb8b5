import pytest

from tests.support.pdfs import Text, paragraph

TITLES = ["Grain", "Wheat", "Rye", "Flour", "Bread"]
NESTED = [("Grain", 0, 1), ("Wheat", 1, 2), ("Rye", 1, 3), ("Flour", 0, 4), ("Bread", 0, 5)]


def listing(entries, indent=12):
    """An entry is (title, depth, printed page)."""
    page = []
    for index, (title, depth, number) in enumerate(entries):
        y = 150 + 16 * index
        page += [Text(title, 72 + indent * depth, y), Text(str(number), 520, y)]
    return page


def contents(entries, **options):
    return [Text("Contents", y=110, bold=True), *listing(entries, **options)]


def section(title, size=12):
    return [Text(title, y=125, size=size, bold=True), *paragraph(f"{title} is sold here. " * 12)]


@pytest.fixture
def levels(read):
    """Of the headings after the contents. A title stands for a page that it opens."""

    def levels(*pages, **options):
        pages = [section(page) if isinstance(page, str) else page for page in pages]
        headings = read(*pages, kind="heading", **options)
        return [heading.level for heading in headings if heading.text != "Contents"]

    return levels


def test_indents_nest_headings_that_are_set_alike(levels):
    assert levels(contents(NESTED), *TITLES) == [1, 2, 2, 1, 1]


def test_contents_go_on_over_a_page(levels):
    pages = (
        contents([("Bread", 0, 1), ("Flour", 0, 2), ("Salt", 0, 3)]),
        listing([("Grain", 0, 4), ("Wheat", 1, 5), ("Rye", 1, 6)]),
    )
    assert levels(*pages, "Bread", "Flour", "Salt", *TITLES[:3]) == [1, 1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    "page",
    [
        contents(NESTED, indent=0),
        contents(NESTED, indent=5),
        contents(NESTED, indent=200),
        contents([(title, depth, 7 * number) for title, depth, number in NESTED]),
    ],
    ids=["flat", "shifted by a digit", "two columns", "wrong page numbers"],
)
def test_doubtful_contents_change_nothing(levels, page):
    assert levels(page, *TITLES) == [1] * 5


def test_flat_contents_leave_levels_to_the_sizes(levels):
    pages = [section(title, 12 if depth else 16) for title, depth, _ in NESTED]
    assert levels(contents(NESTED, indent=0), *pages) == [1, 2, 2, 1, 1]


def test_an_unlisted_heading_is_a_minor_one_until_the_last_entry(levels):
    page = contents([*NESTED[:4], ("Bread", 0, 6)])
    assert levels(page, *TITLES[:4], "Bran", "Bread", "Maps") == [1, 2, 2, 1, 2, 1, 1]


def test_a_reworded_entry_is_known_by_its_page(levels):
    assert levels(contents(NESTED), *TITLES[:3], "Meal", "Bread") == [1, 2, 2, 1, 1]


def test_a_small_heading_closes_a_large_one_of_another_group(levels):
    page = contents([*NESTED[:3], ("Flour and its uses in baking", 0, 4)])
    pages = [section("Grain", 11), section("Wheat", 16), section("Rye", 16)]
    assert levels(page, *pages, section("Flour and its uses", 11))[-1] == 1


def test_bookmarks_overrule_the_contents(levels):
    bookmarks = [(1, "Grain", 2), (1, "Wheat", 3), (2, "Rye", 4)]
    assert levels(contents(NESTED), *TITLES[:3], bookmarks=bookmarks) == [1, 1, 2]


def test_the_title_of_the_contents_holds_no_later_page(levels):
    assert levels([Text("Contents", y=110, size=20), *listing(NESTED, indent=0)], "Grain") == [1]


def test_a_code_in_capitals_outranks_nothing(levels):
    assert levels("Grain", "COVID-19", "Flour") == [1, 1, 1]


def test_items_stay_level_where_the_first_part_has_no_title(levels):
    titles = ["Item 1. Grain", "Item 2. Flour", "Part II", "Item 3. Bread"]
    assert levels(section("Mill report", 20), *titles) == [1, 2, 2, 1, 2]
