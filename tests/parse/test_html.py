import pytest

from docmill.render import to_text
from tests.support.office import outline, parsed

PROSE = "The pump needs oil every week, and its seals must be checked before each season. " * 2
LINKS = "<a href=/>Home</a> <a href=/shop>Shop</a>"


def shown(html):
    return to_text(parsed(html, ".html"))


@pytest.mark.parametrize(
    "chrome",
    [
        f"<nav>{LINKS}</nav>",
        f"<header>{LINKS}</header>",
        "<footer>Home of pumps</footer>",
        f"<div class='left-sidebar'>{LINKS}</div>",
        "<div id=cookie-banner>Home uses cookies.</div>",
        "<p style='display: none'>Home</p>",
    ],
)
def test_site_chrome_is_furniture(chrome):
    document = parsed(f"{chrome}<p>{PROSE}", ".html")
    assert [element.kind for element in document.elements] == ["furniture", "paragraph"]
    assert "Home" in document.elements[0].text


@pytest.mark.parametrize(
    "content",
    [
        "<ul class=menu><li>Soup<li>Bread</ul>",
        "<article><header>Soup</header></article>",
        f"<header>{LINKS}<h1>Soup</h1></header>",
        f"<main><p>{PROSE}</main><div><p>Soup. {PROSE}</div>",
        "<div role=tabpanel hidden>Soup</div>",
        f"<nav><p>Soup. {PROSE * 3}",
        "</body></html><p>Soup",
        "<script src='a.js'/><p>Soup",
        "<font>" * 150 + "Soup",
    ],
)
def test_content_is_kept_wherever_it_stands(content):
    assert "Soup" in shown(f"<p>{PROSE}</p>{content}")


def test_a_page_of_links_alone_is_content():
    assert shown(f"<nav>{LINKS}</nav>") == "Home Shop\n"


@pytest.mark.parametrize(
    ("charset", "word"), [("koi8-r", "насос"), ("iso-8859-2", "łódź"), ("shift_jis", "水道")]
)
def test_a_declared_charset_is_followed(charset, word):
    assert shown(f'<meta charset="{charset}"><p>{word}'.encode(charset)) == f"{word}\n"


def test_a_layout_table_is_read_as_its_content():
    page = "<table><tr><td><h1>Pumps</h1><table><tr><td>•<td><p>Oil</table><td>Seals</table>"
    assert outline(parsed(page, ".htm")) == [
        ("heading", 1, "Pumps"),
        ("list_item", 0, "Oil"),
        ("paragraph", 0, "Seals"),
    ]


def test_a_filing_has_headings_and_tidy_tables():
    document = parsed(
        "<div style='font-weight:700'>PART I</div>"
        "<table><tr><td><b>Item 1.</b><td><b>Business</b></table>"
        f"<div><span style='font-weight:bold'>Overview</span></div><div><b>Oil.</b> {PROSE}</div>"
        "<div>7</div><hr style='page-break-after:always'>"
        "<table><tr><td><td><td colspan=3>2024<tr><td>&nbsp;"
        "<tr><td>Loss<td><td>$<td>(12<td>)<tr><td>Tax<td><td><td>3<td></table>",
        ".html",
    )
    assert outline(document)[:5] == [
        ("heading", 1, "PART I"),
        ("heading", 2, "Item 1. Business"),
        ("heading", 3, "Overview"),
        ("paragraph", 0, f"Oil. {PROSE.strip()}"),
        ("furniture", 0, "7"),
    ]
    table = document.elements[-1].table
    assert (table.rows, table.header_rows) == ([["", "2024"], ["Loss", "$(12)"], ["Tax", "3"]], 1)
