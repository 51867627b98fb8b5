import psycopg
import pytest

from docmill.db import queries
from docmill.server.querying import prewarm
from tests.support.site import eventually

KEPT = "SELECT text, times FROM docmill.queries ORDER BY text"


def test_queries_are_answered_as_in_python_and_remembered_for_a_while(service, site, monkeypatch):
    site.write("lift.md", "The lift is serviced every March.")
    site.write("stairs.md", "The stairs beside the lift are swept daily.")
    site.ingest()
    client = service.client(service.key(write=False))

    body = {"query": "lift", "k": 1, "documents": ["stairs.md"]}
    expected = site.mill.search("lift", 1, documents=["stairs.md"]).model_dump(mode="json")
    for _ in range(2):
        assert client.post("/api/v1/search", json=body).json() == expected
    assert client.post("/api/v1/search", json=body | {"tenant": "other"}).status_code == 422
    assert "Content-Type" in client.post("/api/v1/search", data=body).json()["detail"]
    question = "When is the lift serviced?"
    assert "March" in client.post("/api/v1/ask", json={"question": question}).json()["answer"]
    eventually(lambda: dict(site.sql(KEPT)) == {question: 1, "lift": 2})
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        site.sql(f"SET ROLE docmill_reader; {KEPT}")

    site.sql("UPDATE docmill.queries SET asked_at = now() - interval '8 days' WHERE times = 1")
    site.embedder.inputs.clear()
    assert prewarm(service.runtime) == 1
    assert site.embedder.inputs == ["lift"]

    monkeypatch.setattr(queries, "KEPT_A_TENANT", 1)
    client.post("/api/v1/ask", json={"query": "stairs"})
    eventually(lambda: site.sql(KEPT) == [("stairs", 1)])
    site.mill.purge(everything=True)
    assert site.sql(KEPT) == []
