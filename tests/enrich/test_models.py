"""Vision and translation models, from a folder to an answer."""

import json
import shutil

import pytest

from tests.support.chat_standin import MODEL, ChatStandIn, text_of
from tests.support.office import paragraph
from tests.support.pictures import deck, drawing, picture, word

DIAGRAM = {
    "kind": "diagram",
    "caption": "A coolant loop.",
    "description": "The impeller feeds the reservoir.",
    "graph": {
        "nodes": [{"id": "a", "label": "Impeller"}, {"id": "b", "label": "Reservoir"}],
        "edges": [{"from": "a", "to": "b", "label": "feeds"}],
    },
}
NOTICE = "Die Kündigungsfrist beträgt drei Monate zum Ende des Quartals."
RENT = "Die Miete ist am dritten Werktag eines jeden Monats fällig."
DEPOSIT = "Die Kaution wird nach dem Auszug zurückgezahlt."
ENGLISH = {
    NOTICE: "The termination period is three months to the end of the quarter.",
    RENT: "The rent is due on the third working day of each month.",
    DEPOSIT: "The deposit is repaid after moving out.",
}


def reply(message):
    if not message.startswith("{"):
        return json.dumps(DIAGRAM)
    return json.dumps({key: ENGLISH[text] for key, text in json.loads(message).items()})


@pytest.fixture
def chat(site):
    with ChatStandIn() as server:
        server.reply, model = reply, f"openai:{MODEL}"
        site.with_settings(vision_model=model, translation_model=model, chat_base_url=server.url)
        yield server


def test_each_picture_and_sentence_is_paid_for_once(site, chat):
    text = paragraph("This manual explains the upkeep of the machine.")
    site.write("manual.docx", word(text, drawing("a"), drawing("a"), a=picture("logo")))
    site.write("talk.pptx", deck(("Cooling", picture("logo"), 200)))
    site.write("miete.md", f"{NOTICE} {RENT}")

    chat.chats_down_with = 401
    assert site.ingest().indexed == 3
    flags = {name: [flag["kind"] for flag in d.flags] for name, d in site.documents().items()}
    assert flags == {
        "manual.docx": ["figures_failed"],
        "talk.pptx": ["figures_failed"],
        "miete.md": ["translation_failed"],
    }
    assert site.found("upkeep") == ["manual.docx"] and site.found("Miete") == ["miete.md"]

    chat.chats_down_with, chat.chats = None, []
    report = site.ingest(refresh=True)
    assert (report.indexed, report.parsed, len(chat.chats), len(chat.pictures)) == (3, 0, 2, 1)
    assert report.tokens == chat.used > 0
    assert not any(d.flags or d.outdated for d in site.documents().values())
    [figure] = [b for b in site.mill.show("manual.docx").blocks if b.type == "figure"]
    assert figure.payload["d2"] == 'n1: "Impeller"\nn2: "Reservoir"\nn1 -> n2: "feeds"'
    assert site.found("impeller") == ["manual.docx", "talk.pptx"]
    answer = site.mill.ask("What feeds the reservoir?")
    assert "a model's description" in answer.citations[0].label and answer.warnings
    for mode in "keyword", "vector":
        assert site.mill.search("termination period", mode=mode).hits[0].text.startswith(NOTICE)

    shutil.rmtree(next((site.folder.parent / "store").glob("*/results")))  # as retention does
    site.write("miete.md", f"{NOTICE} {RENT} {DEPOSIT}")
    assert site.ingest(refresh=True).indexed == 1
    assert [json.loads(text_of(body)) for body in chat.chats[2:]] == [{"1": DEPOSIT}]

    shutil.rmtree(site.folder)
    assert site.mill.migrate(chunking="recursive").tenants[0].outcome == "migrated"
    assert site.found("impeller") == ["manual.docx", "talk.pptx"] and len(chat.chats) == 3
    assert site.mill.search("deposit", mode="keyword").hits[0].document == "miete.md"
