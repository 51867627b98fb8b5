from tests.support.chat_standin import MODEL, ChatStandIn
from tests.support.server import Service, upload

RFP = """# Request for proposals

## 1. Scope

The supplier migrates the archive by the dates in Section 2.

## 2. Timetable

Work ends in March.

## 3. Compensation

Consultants are compensated as set out in Attachment B. Insurance is in Attachment D.
"""
QUESTION = "How are consultants compensated?"
RATE = "The hourly rate is 140 euros, within the dates in Section 2 of the RFP."


def missing(flags):
    return [f["detail"].partition(" is ")[0] for f in flags if f["kind"] == "missing_reference"]


def targets(blocks):
    return {
        reference.text: [(t.document, *t.heading_path[-1:]) for t in reference.targets]
        for block in blocks
        for reference in block.references
    }


def test_a_folder_is_a_bundle(site):
    def flagged(name):
        return missing(site.documents()[name].flags)

    def cited(**caller):
        return [citation.quote for citation in site.mill.ask(QUESTION, **caller).citations]

    site.write("early/Attachment_B_Pricing.txt", RATE)
    site.write("late/rfp.md", RFP)
    site.ingest()
    assert flagged("late/rfp.md") == ["Attachment B", "Attachment D"]

    site.write("early/rfp.md", RFP)
    site.write("late/rates.md", "# Attachment B: Rates\n\nA day is 900 euros.")
    site.ingest()
    assert flagged("early/rfp.md") == flagged("late/rfp.md") == ["Attachment D"]
    assert targets(site.mill.show("early/rfp.md").blocks) == {
        "Section 2": [("early/rfp.md", "2. Timetable")],
        "Attachment B": [("early/Attachment_B_Pricing.txt",)],
        "Attachment D": [],
    }
    assert targets(site.mill.show("Attachment_B_Pricing.txt").blocks) == {
        "Section 2": [("early/rfp.md", "2. Timetable")]
    }
    assert RATE not in cited(documents=["early/rfp.md"])

    moved = RFP.replace("## 1. Scope", "## Preface\n\nBids are due in May.\n\n## 1. Scope")
    site.write("early/rfp.md", moved.replace("Attachment D", "Attachment E"))
    for change in site.ingest, lambda: site.mill.migrate(dimensions=384):
        change()
        assert flagged("early/rfp.md") == ["Attachment E"]
        rfp = site.mill.show("early/rfp.md").blocks
        assert targets(rfp)["Attachment B"] == [("early/Attachment_B_Pricing.txt",)]
        for blocks in rfp, site.mill.show("Attachment_B_Pricing.txt").blocks:
            assert targets(blocks)["Section 2"] == [("early/rfp.md", "2. Timetable")]
    [tenant] = site.mill.migrate(action="status").tenants
    assert {g.state: g.dimensions for g in tenant.generations}["active"] == 384

    site.mill.rm("late/rates.md")
    assert flagged("late/rfp.md") == ["Attachment B", "Attachment D"]
    site.mill.purge("early/rfp.md")
    assert site.sql("SELECT count(DISTINCT document_id) FROM docmill.wants") == [(1,)]


def test_uploads_name_their_bundle_and_roles_hold(site, monkeypatch):
    service = site.enter_context(Service(site))
    anyone, finance = service.client(service.key()), service.client(service.key(roles=["finance"]))
    stranger = service.client(service.key("other"))
    rfp = upload(anyone, "rfp.md", RFP.replace(" Insurance is in Attachment D.", ""), bundle="r7")
    url = f"/api/v1/documents/{rfp.json()['id']}"
    upload(anyone, "Attachment B.txt", "In no bundle.")
    upload(stranger, "Attachment B.txt", "Another tenant's.", bundle="r7")
    id = finance.post("/api/v1/documents/init", json={"bundle": "r7"}).json()["id"]
    upload(finance, "Attachment_B_Pricing.txt", RATE, "/upload", id=id)
    finance.post("/api/v1/documents/process", json={"id": id})
    for number in range(8):  # so that search alone does not bring the attachment
        upload(anyone, f"{number}.txt", f"Consultants of team {number} meet on Mondays.")
    service.work()
    service.work("other")

    def flagged(client):
        listed = client.get("/api/v1/documents", params={"flagged": True}).json()["documents"]
        return [name for document in listed for name in missing(document["flags"])]

    assert (flagged(anyone), flagged(finance)) == (["Attachment B"], [])
    assert id in finance.get(f"{url}/blocks").text
    assert id not in anyone.get(f"{url}/blocks").text
    assert RATE not in [hit.text for hit in site.mill.search(QUESTION, roles=["finance"]).hits]
    assert RATE in site.mill.ask(QUESTION, roles=["finance"]).answer
    answer = site.mill.ask(QUESTION)
    assert answer.answered
    assert "140" not in answer.model_dump_json(include={"answer"})

    chat = site.enter_context(ChatStandIn())
    chat.reply = "The hourly rate is 140 euros [1]."
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", chat.endpoint)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "key")
    answer = site.with_settings(chat_model=f"azure:{MODEL}").ask(QUESTION, roles=["finance"])
    assert (answer.kind, answer.citations[0].document) == ("written", "Attachment_B_Pricing.txt")

    review = {"version": 1, "kind": "missing_reference", "decision": "accept"}
    assert [anyone.post(f"{url}/flags", json=review).status_code for _ in "12"] == [200, 409]
    assert flagged(anyone) == []
