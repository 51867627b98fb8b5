"""Makers of small e-mails, books and decks."""

import struct
from email.message import EmailMessage
from io import BytesIO

from pptx import Presentation
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt

from tests.support.office import zipped

_SECTOR, _END, _NONE = 512, -2, -1


def mail(body="Pumps need oil.", html=None, **attachments):
    """An attachment named `parts_txt` is sent as parts.txt."""
    message = EmailMessage()
    message["Subject"], message["From"], message["To"] = "Café", "a@example.com", "b@example.com"
    message.set_content(body)
    if html:
        message.add_alternative(html, subtype="html")
    for name, data in attachments.items():
        message.add_attachment(data, "application", "octet-stream", filename=name.replace("_", "."))
    for at, part in enumerate(part for part in message.walk() if part.is_multipart()):
        part.set_boundary(f"part-{at}")
    return message.as_bytes()


def epub(*chapters, extra=None):
    """The files are stored, and named, in the reverse of their reading order."""
    ids = range(len(chapters), 0, -1)
    items = "".join(f'<item id="c{n}" href="text/c%20{n}.xhtml"/>' for n in sorted(ids))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in ids)
    texts = {f"book/text/c {n}.xhtml": text for n, text in sorted(zip(ids, chapters, strict=True))}
    return zipped(
        {
            "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
            "book/a.opf": f"<package><title>Pumps</title>{items}<spine>{spine}</spine></package>",
            **texts,
            **(extra or {}),
        }
    )


def deck():
    slides = Presentation()
    first, second = (slides.slides.add_slide(slides.slide_layouts[n]) for n in (1, 6))
    first.shapes.title.text = "Pumps"
    first.placeholders[1].text = "Oil\nWeekly"
    first.placeholders[1].text_frame.paragraphs[1].level = 1
    first.notes_slide.notes_text_frame.text = "Mention the seals."
    table = second.shapes.add_table(2, 2, Pt(10), Pt(100), Pt(200), Pt(50)).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(1, 0).text, table.cell(1, 1).text = "Stock", "Seal", "4"
    group = second.shapes.add_group_shape()
    group.shapes.add_textbox(Pt(10), Pt(10), Pt(100), Pt(20)).text = "Spare Parts"
    group.left, group.width = Pt(50), Pt(200)
    figures = CategoryChartData()
    figures.categories = ["May"]
    figures.add_series("Sold", [7])
    frame = second.shapes.add_chart(XL_CHART_TYPE.PIE, Pt(-1), Pt(200), Pt(99), Pt(99), figures)
    frame.chart.chart_title.text_frame.text = "Sales"
    file = BytesIO()
    slides.save(file)
    return file.getvalue()


def compound(streams):
    """An OLE file. Streams are padded with zeros to 4 kB, since smaller ones are stored apart."""
    entries = [("Root Entry", 5, _NONE, 1, _END, 0)]
    chain, body = [], b""

    def store(data):
        nonlocal body
        start, count = len(chain), -(-len(data) // _SECTOR)
        chain.extend([*range(start + 1, start + count), _END])
        body += data.ljust(count * _SECTOR, b"\0")
        return start

    for at, (name, data) in enumerate(streams.items(), 1):
        data = data.ljust(4096, b"\0")
        right = at + 1 if at < len(streams) else _NONE
        entries.append((name, 2, right, _NONE, store(data), len(data)))
    folder = store(
        b"".join(
            struct.pack(
                "<64sHBBiii36xiQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, _NONE, *at
            )
            for name, kind, *at in entries
        )
    )
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x8i", 62, 3, 0xFFFE, 9, 6, 1, folder, 0, 4096, _END, 0, _END, 0
    )
    header += struct.pack("<i", len(chain))
    table = struct.pack(f"<{len(chain) + 1}i", *chain, -3)
    return header.ljust(_SECTOR, b"\xff") + body + table.ljust(_SECTOR, b"\xff")


def outlook(subject, body):
    texts = {0x0037: subject, 0x1000: body}
    listing = bytes(32) + b"".join(struct.pack("<HHIQ", 0x1F, key, 6, 4098) for key in texts)
    streams = {f"__substg1.0_{key:04X}001F": t.encode("utf-16-le") for key, t in texts.items()}
    return compound({"__properties_version1.0": listing, **streams})
