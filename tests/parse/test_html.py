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


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("10<sup>−3</sup> 1<sup>st</sup> 1980<sup>[1]</sup>", "10⁻³ 1st 1980[1]"),
        ("oil<sup>1</sup><sup>2</sup>", "oil12"),
        ("<del>10</del><ins>8</ins> <s>old</s>.", "10 8 old."),
        ("<my-tag>Oil</my-tag><button>Buy</button><i style=display:block>Now", "Oil Buy\n\nNow"),
        ("<math><mn>1</mn><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", "1 1/2"),
        ("<pre><div>a = 1</div><div>b = 2</div>\n<div>c</div></pre>", "a = 1\nb = 2\nc"),
        ("<ol type=a start=2><li>x<li type=I>y</ol>", "b. x\n\nIII. y"),
        ("<ol reversed><li>x<li>y</ol>", "2. x\n\n1. y"),
        ("<ol style='list-style: none'><li>(a) x</ol>", "(a) x"),
        ("<p>Front<p style=backface-visibility:hidden>Back", "Front\n\nBack"),
    ],
)
def test_text_reads_as_a_browser_shows_it(html, text):
    assert shown(html) == f"{text}\n"


@pytest.mark.parametrize(
    "rows",
    [
        "<tbody><tr><th>a<th>b</tr><form><tr><td>1<td>2</tr></form><tr><td>3<td>4",
        "<tr><th>a<th>b</tr><tr><form><td>1<td>2</td></form></tr><tr><td>3<td>4",
        "<thead><th>a<th>b</thead><tr><td>1<td>2</tr><td>3<td>4",
        "<tr><th>a<th>b</tr><tfoot><tr><td>3<td>4</tfoot><tbody><tr><td>1<td>2",
    ],
)
def test_rows_are_found_as_a_browser_finds_them(rows):
    assert shown(f"<table>{rows}</table>") == "a\tb\n1\t2\n3\t4\n"


def test_a_table_outside_any_cell_is_not_lost():
    assert "Soup" in shown("<table><tr><th>a<th>b</tr><table><tr><td>Soup</table></table>")


@pytest.mark.parametrize("piece", ["<font size=2><p>oil", "<li><b>oil", "oil<wbr> "])
def test_inline_tags_left_open_are_not_nesting(piece):
    assert shown(piece * 1100).split() == ["oil"] * 1100
