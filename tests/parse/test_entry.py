import subprocess
import sys

import pytest

from docmill.errors import Corrupt, Empty, Locked, TooLarge, Unsupported
from docmill.ir import Document, Element
from docmill.parse.clean import clean_document
from tests.support.letters import compound
from tests.support.office import docx, paragraph, parsed, xlsx, zipped

BAD_FILES = {
    "no parser": (b"x", ".exe", Unsupported),
    "no bytes": (b"", ".txt", Empty),
    "only space": (b" \n\t\n", ".md", Empty),
    "no words": (docx(paragraph("")), ".docx", Empty),
    "no cells": (xlsx([]), ".xlsx", Empty),
    "not a zip": (b"secret words", ".docx", Corrupt),
    "another zip": (zipped({"secret": "words"}), ".xlsx", Corrupt),
    "broken XML": (docx("<secret>"), ".docx", Corrupt),
    "broken JSON": (b'{"secret": ', ".json", Corrupt),
    "password": (compound({"EncryptedPackage": b""}), ".xlsx", Locked),
    "old format": (compound({"Unknown": b""}), ".docx", Unsupported),
    "large unpacked": (docx(paragraph("x" * 2**21)), ".docx", TooLarge),
    "deep JSON": (b"[" * 200 + b"1" + b"]" * 200, ".json", TooLarge),
    "very deep JSON": (b"[" * 100_000, ".json", TooLarge),
    "deep quotes": (b">" * 200 + b" secret", ".md", TooLarge),
    "deep HTML": (b"<div>" * 5_000 + b"secret", ".md", TooLarge),
}


@pytest.mark.parametrize(("data", "suffix", "fault"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_names_its_fault_without_quoting_it(data, suffix, fault):
    with pytest.raises(fault) as caught:
        parsed(data, suffix, max_unpacked_mb=1)
    assert "secret" not in str(caught.value)


def test_text_is_cleaned():
    document = parsed(
        r'"a\u0000b \u001b[32m\ud800\ufb01ne co\u00adop e\u0301 <|endoftext|>"', ".json"
    )
    assert document.elements[0].text == "ab fine coop é <|endoftext|>"


def test_cleaning_keeps_each_box_on_its_own_text():
    element = Element(kind="paragraph", text="o\ufb03ce \0next", box_starts=[6])
    clean_document(Document(format="pdf", elements=[element]))
    assert element.text[element.box_starts[0] :] == "next"


def test_the_table_of_formats_loads_no_library():
    code = "import sys, docmill.parse.formats; print({'pydantic', 'lxml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
