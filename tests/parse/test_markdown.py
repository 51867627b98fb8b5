from docmill.ir import Span
from tests.support.office import outline, parsed


def test_structure_without_markup():
    document = parsed(
        "---\ntitle: 'Pumps'\n---\n## Care &amp; *use*\nSee [the\nguide](a.md) for <model>.\n\n"
        "3. Drain\n   - slowly\n4. Fill\n\n```\n<b>  x</b>\n```\n<!-- draft -->\n\n[^1]: Ibid.\n",
        ".md",
    )
    assert document.title == "Pumps"
    assert outline(document)[1:] == [
        ("heading", 2, "Care & use"),
        ("paragraph", 0, "See the guide for <model>."),
        ("list_item", 0, "3. Drain"),
        ("list_item", 1, "slowly"),
        ("list_item", 0, "4. Fill"),
        ("code", 0, "<b>  x</b>"),
        ("paragraph", 0, "[^1]: Ibid."),
    ]


def test_pipe_and_html_tables():
    pipes, html = parsed(
        "| a | b |\n|---|---|\n| 1 | x\\|y |\n\n<table><caption>Sizes</caption>"
        "<tr><th rowspan=2>a<th>b<tr><td>2</table><script>go()</script>",
        ".md",
    ).elements
    assert (pipes.table.rows, pipes.table.header_rows) == ([["a", "b"], ["1", "x|y"]], 1)
    assert (html.text, html.table.rows) == ("Sizes", [["a", "b"], ["", "2"]])
    assert html.table.spans == [Span(0, 0, 2, 1)]


def test_a_page_of_html_does_not_swallow_what_follows():
    document = parsed("<html><body><p>Inside</p></body></html>\n\nAfter", ".md")
    assert [element.text for element in document.elements] == ["Inside", "After"]


def test_cells_beyond_the_header_and_short_footnotes_are_kept():
    table, note = parsed("> |a|b|\n> |-|-|\n> |1|2|3|\n> 4|5\n\n [^a]:Ibid.  \n", ".md").elements
    assert (table.table.rows[1:], note.text) == ([["1", "2 | 3"], ["4", "5"]], "[^a]:Ibid.")


def test_front_matter_may_open_with_a_comment():
    assert parsed("---\n# draft\ntitle: Pumps\n---\nOil.", ".md").title == "Pumps"
