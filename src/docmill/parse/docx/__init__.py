"""Word documents, as a reader sees them with tracked changes accepted."""

from docmill.ir import Document, Element, Flag
from docmill.parse.docx.body import Story
from docmill.parse.docx.source import Source
from docmill.parse.docx.tags import RELATIONSHIP, W
from docmill.parse.ooxml import Package
from docmill.parse.tables import flatten
from docmill.settings import ParseOptions


def parse(data: bytes, options: ParseOptions) -> Document:
    source = Source(Package(data, options), options)
    body = Story(source, source.main).read(source.root)
    elements = [
        *_furniture(source, _margin_parts(source, "header")),
        *body,
        *_furniture(source, _margin_parts(source, "footer")),
        *_furniture(source, [source.package.linked(source.main, "comments")]),
    ]
    flags = []
    if next(source.root.iter(W + "altChunk", "{*}OLEObject"), None) is not None:
        flags.append(Flag(kind="unread_content", detail="A file embedded in it was not read."))
    return Document(format="docx", title=source.package.title(), elements=elements, flags=flags)


def _margin_parts(source: Source, kind: str) -> list[str | None]:
    links = source.package.links(source.main)
    used = (node.get(RELATIONSHIP + "id") for node in source.root.iter(f"{W}{kind}Reference"))
    return [links[key].part for key in dict.fromkeys(used) if key in links]


def _furniture(source: Source, parts: list[str | None]) -> list[Element]:
    """Sections often repeat one header, which is kept once."""
    stories = (Story(source, part).read(source.package.xml(part)) for part in parts if part)
    return [Element(kind="furniture", text=text) for text in dict.fromkeys(map(flatten, stories))]
