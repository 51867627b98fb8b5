from docmill.ir import Span
from tests.support.office import docx, outline, paragraph, parsed, rewritten, run


def texts(*body, **parts):
    return [element.text for element in parsed(docx(*body, **parts), ".docx").elements]


def numbered(list_id, level):
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'


def level(at, start, form, pattern):
    return (
        f'<w:lvl w:ilvl="{at}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{pattern}"/></w:lvl>'
    )


def cell(text, properties=""):
    return f"<w:tc><w:tcPr>{properties}</w:tcPr>{paragraph(text)}</w:tc>"


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def test_headings_come_from_style_names_inheritance_and_outline_levels():
    styles = (
        '<w:style w:styleId="Titre2"><w:name w:val="heading 2"/></w:style>'
        '<w:style w:styleId="Own"><w:basedOn w:val="Titre2"/></w:style>'
    )
    body = [
        paragraph("A", style="Own"),
        paragraph("B", properties='<w:outlineLvl w:val="2"/>'),
        paragraph("clause " * 50, style="Own"),
    ]
    kinds = [entry[:2] for entry in outline(parsed(docx(*body, styles=styles), ".docx"))]
    assert kinds == [("heading", 2), ("heading", 3), ("paragraph", 0)]


def test_numbers_are_those_word_shows():
    numbering = (
        f'<w:abstractNum w:abstractNumId="0">{level(0, 3, "decimal", "%1.")}'
        f"{level(1, 1, 'decimal', '%1.%2')}{level(2, 4, 'lowerRoman', '(%3)')}</w:abstractNum>"
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        '<w:num w:numId="2"><w:abstractNumId w:val="0"/>'
        '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>'
    )
    places = [(1, 0), (1, 1), (1, 2), (1, 1), (1, 0), (1, 1), (2, 0), (2, 0)]
    body = [paragraph("x", properties=numbered(*place)) for place in places]
    labels = [text.removesuffix(" x") for text in texts(*body, numbering=numbering)]
    assert labels == ["3.", "3.1", "(iv)", "3.2", "4.", "4.1", "1.", "2."]


def test_tracked_changes_are_accepted():
    changes = f"<w:del>{run('ten')}</w:del><w:ins>{run('six')}</w:ins>"
    first = paragraph("Pay in ", changes, properties="<w:rPr><w:del/></w:rPr>")
    second = paragraph(f"<w:moveFrom>{run('moved')}</w:moveFrom>", " days.")
    assert texts(first, second) == ["Pay in six days."]


def test_only_what_is_shown_is_read():
    shown = [field("begin"), run("code"), field("separate"), "10", field("end")]
    shown += [run("3", '<w:vertAlign w:val="superscript"/>'), run("hidden", "<w:vanish/>")]
    assert texts(paragraph(*shown)) == ["10³"]


def test_a_fraction_is_not_run_together():
    one, two = (f"<m:r><m:t>{digit}</m:t></m:r>" for digit in "12")
    half = f"<m:oMath><m:f><m:num>{one}</m:num><m:den>{two}</m:den></m:f></m:oMath>"
    assert texts(paragraph(half)) == ["1/2"]


def test_boxes_controls_notes_and_headers_are_each_read_once():
    box = f"<w:txbxContent>{paragraph('Boxed')}</w:txbxContent>"
    twice = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    data = docx(
        paragraph("Cited", '<w:r><w:footnoteReference w:id="7"/></w:r>'),
        paragraph(f"<w:r><mc:AlternateContent>{twice}</mc:AlternateContent></w:r>"),
        f"<w:sdt><w:sdtContent>{paragraph('Filled')}</w:sdtContent></w:sdt>",
        '<w:sectPr><w:headerReference r:id="header"/></w:sectPr>' * 2,
        footnotes=f'<w:footnote w:id="7">{paragraph("Source")}</w:footnote>',
        header=paragraph("Draft"),
    )
    assert outline(parsed(data, ".docx")) == [
        ("furniture", 0, "Draft"),
        ("paragraph", 0, "Cited[1]"),
        ("footnote", 0, "[1] Source"),
        ("paragraph", 0, "Boxed"),
        ("paragraph", 0, "Filled"),
    ]


def test_a_table_keeps_its_spans_and_header():
    rows = [
        "<w:trPr><w:tblHeader/></w:trPr>" + cell("Both", '<w:gridSpan w:val="2"/>'),
        cell("Tall", '<w:vMerge w:val="restart"/>') + cell("a"),
        cell("covered", "<w:vMerge/>") + cell("b"),
        "<w:trPr><w:del/></w:trPr>" + cell("deleted"),
        '<w:trPr><w:gridBefore w:val="1"/></w:trPr>' + cell("c"),
    ]
    data = docx("<w:tbl>", *(f"<w:tr>{row}</w:tr>" for row in rows), "</w:tbl>")
    table = parsed(data, ".docx").elements[0].table
    assert table.rows == [["Both", ""], ["Tall", "a"], ["", "b"], ["", "c"]]
    assert (table.header_rows, table.spans) == (1, [Span(0, 0, 1, 2), Span(1, 0, 2, 1)])


def test_strict_namespaces():
    names = ("schemas.openxmlformats.org/{}/2006", "purl.oclc.org/ooxml/{}")
    pairs = [[n.format(part) for n in names] for part in ("wordprocessingml", "officeDocument")]
    assert parsed(rewritten(docx(paragraph("Hi")), *pairs), ".docx").elements[0].text == "Hi"


def test_an_entity_does_not_read_a_local_file(tmp_path):
    (secret := tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE d [<!ENTITY e SYSTEM "{secret.as_uri()}">]><w:document '
    data = rewritten(docx(paragraph("Hi NAME")), ("<w:document ", doctype), ("NAME", "&e;"))
    assert outline(parsed(data, ".docx")) == [("paragraph", 0, "Hi")]


def test_a_field_that_never_ends_hides_no_later_paragraph():
    assert texts(paragraph("Oil", field("begin")), paragraph("Seals")) == ["Oil", "Seals"]


def test_raised_digits_stay_apart_only_from_a_number():
    up = '<w:vertAlign w:val="superscript"/>'
    pieces = ["10", run("−", up), run("3", up), " oil", run("1", up), run("2", up)]
    assert texts(paragraph(*pieces, " 2", run("8", '<w:position w:val="8"/>'))) == ["10⁻³ oil12 2⁸"]


def test_a_fraction_stays_apart_from_the_digits_beside_it():
    one, two = (f"<m:r><m:t>{digit}</m:t></m:r>" for digit in "12")
    half = f"<m:f><m:num>{one}</m:num><m:den>{two}</m:den></m:f>"
    assert texts(paragraph(f"<m:oMath>{one}{half}{run('kg')}</m:oMath>")) == ["1 1/2 kg"]
