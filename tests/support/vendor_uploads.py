"""For tests that call one adapter directly."""

from contextlib import contextmanager

import pymupdf

from docmill.parse.vendors.base import Upload


@contextmanager
def serving(stand_in, monkeypatch):
    with stand_in() as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        yield server


def upload():
    with pymupdf.open() as file:
        file.new_page().insert_text((72, 72), "Salaries")
        return Upload(file.tobytes(), ".pdf", "token1")


def outline(document):
    return [(element.kind, element.level, element.text) for element in document.elements]
