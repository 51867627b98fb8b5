"""E-mail as programs really write it."""

import struct
from base64 import encodebytes

import pytest

from docmill.render import to_text
from tests.support.letters import compound
from tests.support.office import parsed

LONG = "The pump needs oil every week, and its seals must be checked"


def body(headers, content):
    content = content.encode() if isinstance(content, str) else content
    return [e.text for e in parsed(f"{headers}\n\n".encode() + content, ".eml").elements]


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("To: Ann <a@example.com>; Bo <b@example.com>", None),
        ("Bcc: Smith, John; Doe, Jane", None),
        ('Cc: " <a@', None),
        ("From: Jörg <j@example.com>", None),
        ("From: =?utf-8?q?J=C3=B6rg=0AB?=\n <j@example.com>", "From: Jörg B <j@example.com>"),
    ],
)
def test_addresses_are_shown_as_written(written, shown):
    assert body(written, "Oil.") == [shown or written, "Oil."]


@pytest.mark.parametrize(
    ("headers", "content", "shown"),
    [
        ("Content-Transfer-Encoding: base64 ", "T2lsLg==", "Oil."),
        ("Content-Transfer-Encoding: Quoted-Printable;", "caf=C3=A9", "café"),
        ("Content-Type: text/plain; charset=GB2312", "镕基".encode("gbk"), "镕基"),
        ("Content-Type: text/plain; format=flowed; delsp=yes", "pump \ning oil", "pumping oil"),
        ("Content-Type: text/plain; format=flowed", "> add \n> oil", "> add oil"),
        (
            "Content-Type: message/rfc822\nContent-Transfer-Encoding: base64",
            encodebytes(b"Subject: Old\n\nOil."),
            "Oil.",
        ),
    ],
)
def test_a_body_is_decoded(headers, content, shown):
    assert body(headers, content)[-1] == shown


def test_a_quoted_paragraph_is_joined_and_stays_apart_from_its_answer():
    lines = [f"> {LONG}", "> before each season starts, or else the whole line stops for", LONG]
    assert body("X: 1", "\n".join(lines)) == [f"{lines[0]} {lines[1][2:]}", LONG]


def test_an_outlook_body_need_not_be_in_its_declared_code_page():
    ascii_page = struct.pack("<HHIQ", 0x03, 0x3FDE, 6, 20127)
    listing = bytes(32) + ascii_page + struct.pack("<HHIQ", 0x102, 0x1013, 6, 4096)
    html = "<p>Café".encode().ljust(4096)
    data = compound({"__properties_version1.0": listing, "__substg1.0_10130102": html})
    assert to_text(parsed(data, ".msg")) == "Café\n"
