"""A damaged file ends in a sound result or a named fault. MUTATIONS=2000 runs a longer search."""

import os
import random
from io import BytesIO
from zipfile import ZipFile, is_zipfile

import pytest

from docmill.embed.tokens import Tokenizer
from docmill.errors import DocumentFault
from docmill.extract import extract_blocks
from docmill.extract.budget import Budget
from docmill.ir import Document
from docmill.parse.formats import PARSERS
from docmill.quality.measures import document_row
from tests.support import letters, office, pdfs

ROUNDS = int(os.environ.get("MUTATIONS", "40"))
BUDGET = Budget(Tokenizer.estimating(254), 400)
ROWS = [["Part", "Count"], ["Pump", 2], ["Seal", 14]]
PAGE = (
    "<title>Parts</title><nav><a href=/>Home</a></nav><h1>Pumps</h1><ol start=3><li>Oil</ol>"
    "<table><tr><td><td colspan=2><b>2024</b><tr><td rowspan=2>Seal<td>$<td>4<tr><td>5</table>"
    "<table><tr><th rowspan=2>A<th>B<tr><th>C<tr><td>1<td>2</table><pre>x = 1</pre>"
)
SAMPLES = {
    ".csv": b'Stock\n\nPart,Count\n"Pump, large",2\nSeal,14\n',
    ".docx": office.docx(office.paragraph("Pumps"), office.paragraph("They need oil.")),
    ".eml": letters.mail(html=PAGE, parts_csv=b"Part,Count\nPump,2\n"),
    ".epub": letters.epub(PAGE, "<p>The end."),
    ".html": PAGE.encode(),
    ".json": b'{"part": {"name": "pump", "sizes": [1, 2]}, "spare": [{"a": null}]}',
    ".jsonl": b'{"part": "pump"}\n{"part": "seal", "sizes": [1, 2]}\n',
    ".md": b"# Parts\n\n- pump\n\n|a|b|\n|-|-|\n|1|2|\n\n<table><tr><th colspan=2>oil</table>",
    ".msg": letters.outlook("Pumps", "They need oil."),
    ".ods": office.ods(*(office.ods_row(*(office.ods_cell(str(c)) for c in row)) for row in ROWS)),
    ".pdf": pdfs.make_pdf(pdfs.paragraph(), pdfs.paragraph()),
    ".pptx": letters.deck(),
    ".txt": b"1. PARTS\nPumps need oil.\n\nSeals\n-----\n(a) rubber",
    ".xls": office.xls(ROWS),
    ".xlsx": office.xlsx(ROWS),
    ".xml": b'<parts><part id="1"><name>Pump</name></part><part>Seal</part></parts>',
}


def mutated(data, dice):
    """Mostly damages a zip's member, since its checksums catch any damage to the zip itself."""
    if data.startswith(b"PK") and is_zipfile(BytesIO(data)) and dice.random() < 0.8:
        with ZipFile(BytesIO(data)) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
        name = dice.choice([n for n in parts if "Layout" not in n and "theme" not in n])
        return office.zipped({**parts, name: mutated(parts[name], dice)})
    at, other, length = dice.randint(0, len(data)), dice.randint(0, len(data)), dice.randint(1, 40)
    digit = dice.choice([n for n, byte in enumerate(data) if byte in b"0123456789"] or [0])
    return dice.choice(
        [
            data[:at],
            data[:at] + data[at + length :],
            data[:at] + dice.randbytes(1) + data[at + 1 :],
            data[:at] + data[other : other + length] + data[at:],
            data[:digit] + dice.choice([b"0", b"9", b"-1", b"999"]) + data[digit + 1 :],
        ]
    )


def check(data, suffix):
    document = office.parsed(data, suffix, layout_model="never")
    assert Document.model_validate_json(document.model_dump_json()) == document
    row = document_row(document, extract_blocks(document, "structural", BUDGET))
    assert (row["lost_characters"], row["broken_pages"], row["broken_order"]) == (0, 0, 0)


def test_every_parser_but_the_slow_one_for_images_has_a_sample():
    assert set(PARSERS.values()) - {PARSERS[suffix] for suffix in SAMPLES} == {"image"}


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_damaged_file_gives_a_sound_document_or_a_named_fault(suffix):
    check(SAMPLES[suffix], suffix)
    for seed in range(ROUNDS):
        try:
            check(mutated(SAMPLES[suffix], random.Random(seed)), suffix)
        except DocumentFault as fault:
            assert str(fault)[0].isupper() and str(fault).endswith("."), seed
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
