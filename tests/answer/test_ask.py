from contextlib import closing

from docmill.answer import threshold
from docmill.runtime import Runtime
from tests.support.chat_standin import MODEL

QUESTION = "How many days of leave do staff get?"


def test_ask_from_the_index_to_the_terminal(site, chat, monkeypatch):
    assert not site.mill.ask(QUESTION).answered
    site.write("leave.md", "# Leave\n\nStaff get 25 days of leave.")
    site.ingest(roles=["staff"])
    assert not site.mill.ask(QUESTION).answered

    chat.reply = "Staff get 25 days of leave [1]."
    monkeypatch.setenv("DOCMILL_CHAT_MODEL", f"openai:{MODEL}")
    shown = site.command("ask", QUESTION, "--role", "staff").stdout
    assert shown == "Staff get 25 days of leave. [1]\n\n[1] leave.md, Leave\n"
    status, answer = site.json("ask", QUESTION, "--role", "staff")
    assert (status, answer["answered"], answer["citations"][0]["document"]) == (0, True, "leave.md")

    with closing(Runtime(site.mill.settings)) as runtime:
        threshold.save(runtime, "default", 5)
    assert not site.mill.ask(QUESTION, roles=["staff"]).answered
    assert site.with_settings(answer_threshold=0.1).ask(QUESTION, roles=["staff"]).answered
