"""E-mail as Outlook saves it (.msg)."""

from io import BytesIO

from oxmsg import Message

from docmill.ir import Document, Flag
from docmill.parse.embedded import attach
from docmill.parse.html import read_page
from docmill.parse.letter import opening
from docmill.parse.text import read_text
from docmill.settings import ParseOptions

_DISPLAY_TO, _DISPLAY_CC, _CONTENT_ID = 0x0E04, 0x0E03, 0x3712


def parse(data: bytes, options: ParseOptions) -> Document:
    message = Message.load(BytesIO(data))
    document = opening(
        message.subject,
        From=message.sender,
        To=message.properties.str_prop_value(_DISPLAY_TO),
        Cc=message.properties.str_prop_value(_DISPLAY_CC),
        Date=str(message.sent_date or ""),
    )
    html = message.html_body or ""
    body = read_page(html, options).elements or read_text(message.body or "")
    if not body:
        detail = "The e-mail has no body in plain text or HTML."
        document.flags.append(Flag(kind="unread_content", detail=detail))
    document.elements += body
    for attachment in message.attachments:
        name = attachment.file_name or "attachment"
        content_id = attachment.properties.str_prop_value(_CONTENT_ID)
        if content_id and f"cid:{content_id}" in html:
            continue
        if attachment.file_bytes is None:
            detail = f"The attachment {name} is a link or an Outlook item, and was not read."
            document.flags.append(Flag(kind="unread_content", detail=detail))
        else:
            attach(document, attachment.file_bytes, name, options)
    return document
