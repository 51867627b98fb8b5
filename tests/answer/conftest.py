import uuid

import pytest

from docmill.answer.ask import answer_from
from docmill.chat import load_chat_model
from docmill.results import Hit, SearchResult
from docmill.settings import Settings
from tests.support.chat_standin import MODEL, ChatStandIn


@pytest.fixture
def chat(monkeypatch):
    with ChatStandIn(key="right") as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "right")
        monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.endpoint)
        monkeypatch.setenv("AZURE_OPENAI_API_KEY", "right")
        yield server


@pytest.fixture
def hit():
    def make(text, **fields):
        usual = {
            **dict.fromkeys(("previous", "next")),
            **dict.fromkeys(("version", "section", "page_start", "page_end"), 1),
            "id": uuid.uuid4().hex,
            "uri": "file:///handbook.pdf",
            "document": "handbook.pdf",
            "document_id": uuid.UUID(int=1),
            "type": "prose",
            "heading_path": [],
            "boxes": [],
            "payload": {},
            "similarity": 0.9,
        }
        return Hit(text=text, **usual | fields)

    return make


@pytest.fixture
def respond():
    """Answers from given hits, and holds that what was streamed is the answer."""

    def run(hits, question="How much leave?", model=f"openai:{MODEL}", needed=0):
        pieces = []
        chat_model = model and load_chat_model(model, Settings())
        result = SearchResult(query=question, hits=hits)
        answer = answer_from(result, needed, chat_model, pieces.append)
        assert "".join(pieces) == answer.answer
        return answer

    return run
