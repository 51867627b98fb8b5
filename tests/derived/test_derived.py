from tests.support.chat_standin import MODEL, ChatStandIn
from tests.support.pdfs import lines, make_pdf, paragraph
from tests.support.rfp import PRICING, SECTIONS, markdown

LOCAL = "local:Xenova/all-MiniLM-L6-v2"
QUESTION = "What are the pricing terms?"


def pricing(hits, blocks):
    """The derived hit whose sources are the three pricing sections."""
    wanted = [b.id for b in blocks if not b.sources and b.heading_path[-1] in PRICING]
    [topic] = [hit for hit in hits if hit.sources == wanted]
    return topic


def test_a_topic_in_three_sections_is_retrieved_and_cites_them_all(site):
    mill = site.with_settings(embedder=LOCAL)
    pages = (lines(h, y=120, size=16, bold=True) + paragraph(t) for h, t in SECTIONS.items())
    site.write("rfp.pdf", make_pdf(*pages))
    assert site.ingest(roles=["buyer"]).embedded == len(SECTIONS)
    assert not mill.search(QUESTION, types=["derived"]).hits
    site.ingest(roles=[])
    blocks = mill.show("rfp.pdf").blocks
    own, derived = blocks[: len(SECTIONS)], blocks[len(SECTIONS) :]
    assert own[-1].next is None and not any(b.previous or b.next for b in derived)

    long = "What does the RFP say about pricing, payment terms and price changes over the contract?"
    for question in QUESTION, long, "How much will it cost?":
        topic = pricing(mill.search(question, neighbours=2).hits[:4], blocks)
    assert (topic.type, topic.before, topic.after) == ("derived", [], [])
    assert {box.page for box in topic.boxes} == {3, 6, 9}
    assert all(SECTIONS[heading] in topic.text for heading in PRICING)
    assert pricing(mill.search(QUESTION, types=["derived"]).hits, blocks)
    assert topic.id not in {hit.id for hit in mill.search("Is data encrypted?").hits}
    assert {citation.page_start for citation in mill.ask(QUESTION).citations} == {3, 6, 9}

    scores = {hit.text: hit.score for hit in mill.search(QUESTION, 50).hits if not hit.sources}
    plain = site.with_settings(embedder=LOCAL, topics=False)
    assert site.documents()["rfp.pdf"].outdated
    site.ingest(refresh=True)
    assert {hit.text: hit.score for hit in plain.search(QUESTION, 50).hits} == scores


def test_a_model_writes_once_and_its_failure_leaves_a_flag(site, monkeypatch):
    with ChatStandIn() as chat:
        monkeypatch.setenv("OPENAI_BASE_URL", chat.url)
        model = f"openai:{MODEL}"
        mill = site.with_settings(embedder=LOCAL, summary_model=model, chat_model=model)
        site.write("rfp.md", markdown())
        chat.reply, chat.finish = "The total price is $999, and fees are paid yearly.", "length"
        assert site.ingest().indexed == 1
        detail = mill.show("rfp.md")
        assert [flag["kind"] for flag in detail.document.flags] == ["summary_failed"]
        assert detail.summary is None and "$480,000" in pricing(detail.blocks, detail.blocks).text

        chat.finish = "stop"
        assert site.ingest(refresh=True).tokens > 0
        detail = mill.show("rfp.md")
        assert not detail.document.flags and detail.model_dump()["summary"] == chat.reply
        assert pricing(detail.blocks, detail.blocks).text == chat.reply
        assert mill.search("Summarize the RFP").hits[0].payload["kind"] == "summary"

        calls = len(chat.chats)
        site.write("copy.md", markdown())
        report = site.ingest()
        assert (report.indexed, report.embedded, len(chat.chats)) == (1, 0, calls)

        answer = mill.ask("What is the total price?")
        assert "$999" not in str(chat.chats[-1]) and "$999" not in answer.answer
        assert "$480,000" in answer.answer

        mill.rm("copy.md")
        assert {h.document for h in mill.search(QUESTION, types=["derived"]).hits} == {"rfp.md"}
        assert "blocks" in site.traces("$999")
        mill.purge("rfp.md", "copy.md")
        assert not mill.search(QUESTION, types=["derived"]).hits
        assert site.traces("$999") + site.traces("$480,000") == []
        assert site.sql("SELECT count(*) FROM docmill.vectors") == [(0,)]
