"""The zip package that office files share."""

import posixpath
import re
from collections.abc import Iterator
from io import BytesIO
from typing import IO, NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from docmill.errors import Corrupt

Node = etree._Element


DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
RELATIONSHIP = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
NEEDS_PASSWORD = "The file is protected by a password. Save a copy without one."
_STRICT_NAME = re.compile(rb"""(=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")


class Link(NamedTuple):
    kind: str
    part: str


class Package:
    """ISO Strict files are given the usual namespaces, so readers know only one set."""

    def __init__(self, data: bytes) -> None:
        self._zip = ZipFile(BytesIO(data))
        members = self._zip.infolist()
        self._names = {m.filename.lower().replace("\\", "/"): m.filename for m in members}
        self._links: dict[str, dict[str, Link]] = {}
        self.data = data
        """The whole file, for a library that opens it itself."""
        if self.has("_rels/.rels") and _STRICT_NAME.search(self.read("_rels/.rels")):
            self._leave_strict()

    def has(self, part: str) -> bool:
        return part.lower() in self._names

    def read(self, part: str) -> bytes:
        with self._open(part) as file:
            return file.read()

    def stream(self, part: str, *tags: str) -> Iterator[Node]:
        """Each element with one of these tags as it ends. It is dropped once it has been seen."""
        with self._open(part) as file:
            nodes = etree.iterparse(file, tag=tags, resolve_entities=False, huge_tree=True)
            for _, node in nodes:
                yield node
                node.clear()
                parent, before = node.getparent(), node.getprevious()
                if parent is not None and before is not None and before.tag == node.tag:
                    parent.remove(before)

    def xml(self, part: str) -> Node:
        parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
        return etree.fromstring(self.read(part), parser)

    def links(self, part: str) -> dict[str, Link]:
        """The parts that `part` refers to, by relationship id. "" is the package itself."""
        if part not in self._links:
            self._links[part] = self._read_links(part)
        return self._links[part]

    def _read_links(self, part: str) -> dict[str, Link]:
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if not self.has(listing):
            return {}
        links = {}
        for link in self.xml(listing).iterchildren("{*}Relationship"):
            path = posixpath.join("/", folder, unquote(link.get("Target", "")).replace("\\", "/"))
            target = posixpath.normpath(path).lstrip("/")
            if self.has(target):
                links[link.get("Id", "")] = Link(posixpath.basename(link.get("Type", "")), target)
        return links

    def linked(self, part: str, kind: str) -> str | None:
        return next(iter(self.all_linked(part, kind)), None)

    def all_linked(self, part: str, kind: str) -> list[str]:
        return list(dict.fromkeys(to.part for to in self.links(part).values() if to.kind == kind))

    def companion(self, part: str, kind: str) -> str | None:
        """A part such as the styles. Some writers leave it under its usual name with no link."""
        usual = posixpath.join(posixpath.dirname(part), f"{kind}.xml")
        return self.linked(part, kind) or (usual if self.has(usual) else None)

    def title(self) -> str:
        part = self.linked("", "core-properties")
        return self.xml(part).findtext("{*}title", "") if part else ""

    def _open(self, part: str) -> IO[bytes]:
        if not self.has(part):
            raise Corrupt("The file is a zip archive, but not a complete Office document.")
        return self._zip.open(self._names[part.lower()])

    def _leave_strict(self) -> None:
        file = BytesIO()
        with ZipFile(file, "w") as copy:
            for name in self._names.values():
                usual = rb"\1http://schemas.openxmlformats.org/\2/2006/"
                copy.writestr(name, _STRICT_NAME.sub(usual, self._zip.read(name)))
        self._zip, self.data = ZipFile(file), file.getvalue()


def drawn_text(root: Node) -> str:
    """The words of a shape, a diagram or a chart's titles, a line for each paragraph."""
    paragraphs = root.iter(DRAWING + "p")
    lines = (
        "".join(n.text or " " for n in p.iter(DRAWING + "t", DRAWING + "br")) for p in paragraphs
    )
    return "\n".join(filter(None, map(str.strip, lines)))
