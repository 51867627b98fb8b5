"""What a file really is. Its extension settles only what its content leaves open."""

import re
from io import BytesIO
from zipfile import ZipFile

from docmill.errors import Corrupt, Locked, Unsupported
from docmill.parse.formats import PARSERS
from docmill.parse.limits import spend_unpacked
from docmill.parse.ooxml import NEEDS_PASSWORD, OLE_SIGNATURE

HEAD_BYTES = 2_048

_SIGNATURES = {
    ".pdf": re.compile(rb"(?:\xef\xbb\xbf)?\s*%PDF-\d"),
    ".png": re.compile(rb"\x89PNG\r\n"),
    ".jpg": re.compile(rb"\xff\xd8\xff"),
    ".tif": re.compile(rb"II[*+]\0|MM\0[*+]"),
}
_MAIN_PARTS = {
    "word/": ".docx",
    "xl/": ".xlsx",
    "ppt/": ".pptx",
    "meta-inf/container.xml": ".epub",
}
_OPEN_DOCUMENT = b"application/vnd.oasis.opendocument."
_OLD_OFFICE = {
    "worddocument": "Word 97-2003 file (.doc). Save it as .docx.",
    "powerpoint document": "PowerPoint 97-2003 file (.ppt). Save it as .pptx.",
}
_PROLOG = r"\s*+(?:(?:<\?xml[^>]*>|<!--.*?-->)\s*+)*+"
_WEB_PAGE = re.compile(_PROLOG + r"<(?:!doctype\s+html|html)\b", re.I | re.S)
_HTML_PIECE = re.compile(_PROLOG + r"<(?:table|meta|head|body|style|div)\b", re.I | re.S)
_WEB_ARCHIVE = re.compile(r"MIME-Version:", re.I)
_WORKBOOKS = {"sheets.xls", "sheets.xlsx"}


def true_suffix(data: bytes, suffix: str) -> str:
    if data.startswith(b"PK\x03\x04"):
        return _in_zip(data, suffix)
    if data.startswith(OLE_SIGNATURE):
        return _in_ole(data)
    for found, signature in _SIGNATURES.items():
        if signature.match(data):
            return found
    if data.startswith(rb"{\rtf"):
        raise Unsupported("The file is in Rich Text Format (.rtf). Save it as .docx.")
    return _in_text(data, suffix)


def _in_zip(data: bytes, suffix: str) -> str:
    archive = ZipFile(BytesIO(data))
    members = archive.infolist()
    if any(member.flag_bits & 1 for member in members):
        raise Locked(NEEDS_PASSWORD)
    # zipfile never returns more than a member declares, so the declared sizes can be trusted.
    spend_unpacked(sum(member.file_size for member in members))
    names = [member.filename.lower().replace("\\", "/") for member in members]
    if "xl/workbook.bin" in names:
        raise Unsupported("The file is an Excel binary workbook (.xlsb). Save it as .xlsx.")
    for start, found in _MAIN_PARTS.items():
        if any(name.startswith(start) for name in names):
            return found
    kind = archive.open("mimetype").read(HEAD_BYTES) if "mimetype" in names else b""
    if kind.startswith(_OPEN_DOCUMENT + b"spreadsheet"):
        return ".ods"
    if kind.startswith(_OPEN_DOCUMENT):
        raise Unsupported("The file is an OpenDocument text or deck. Save it as .docx or .pptx.")
    if "_rels/.rels" in names or "content.xml" in names or suffix not in PARSERS:
        return suffix
    raise Corrupt(f"The file is a zip archive, not a {suffix} file. Unpack it.")


def _in_ole(data: bytes) -> str:
    from olefile import OleFileIO

    with OleFileIO(BytesIO(data)) as container:
        streams = {path[0].lower() for path in container.listdir()}
    if "encryptedpackage" in streams:
        raise Locked(NEEDS_PASSWORD)
    for stream, advice in _OLD_OFFICE.items():
        if stream in streams:
            raise Unsupported(f"The file is a {advice}")
    if streams & {"workbook", "book"}:
        return ".xls"
    if "__properties_version1.0" in streams:
        return ".msg"
    raise Unsupported("The file is in an old Microsoft format. Save it as PDF or a newer format.")


def _in_text(data: bytes, suffix: str) -> str:
    """Many programs export a web page, or delimited text, under a workbook's extension."""
    parser = PARSERS.get(suffix)
    # Without its zero bytes and byte order mark, ASCII reads the same in every encoding.
    head = data[:HEAD_BYTES].replace(b"\0", b"").decode("ascii", "ignore")
    if parser in (None, "markdown", "mail"):
        return suffix
    if _WEB_PAGE.match(head):
        # A web page named .pdf is nearly always the error page of a failed download.
        if parser in ("pdf", "image"):
            raise Corrupt(f"The file is a web page, not a {suffix} file. Download it again.")
        return ".html"
    if parser in _WORKBOOKS:
        if _HTML_PIECE.match(head):
            return ".html"
        if _WEB_ARCHIVE.match(head):
            return ".mht"
        if head.startswith("<?xml"):
            return ".xml"
        if re.fullmatch(r"[\t\r\n -~]+", head) and re.search("[,;\t|]", head):
            return ".csv"
    return suffix
