import random

import pytest

from docmill.errors import UsageError
from docmill.flows.session import session
from docmill.pipeline import intake


def work_off(runtime, sources):
    roots = [source.uri for source in sources]
    with session(runtime):
        from docmill.flows.ingest import ingest

        for tenant in intake.due_tenants(runtime, roots):
            ingest(tenant, roots)


def test_disordered_hints_leave_the_index_equal_to_the_bucket(site, bucket, configure):
    runtime = configure({"uri": bucket.uri}, store=f"{bucket.uri}store")
    sources, chance = intake.resolve(runtime, []), random.Random(1)
    keys = ["a b.md", "a+b.md", "a%20b.md", "100%.md", "é/ü.md", "e\u0301/ü.md"]
    texts, hints = {}, []
    for turn in range(3):
        for key in keys:
            if key in texts and chance.random() < 0.4:
                hints += [bucket.delete(key)] * 2
                del texts[key]
            else:
                texts[key] = f"Pelican {keys.index(key)} in turn {turn}."
                hints += [bucket.put(key, texts[key])] * 2
        chance.shuffle(hints)
        for _ in range(len(hints) // 2 if turn < 2 else len(hints)):
            intake.look(runtime, sources, [hints.pop()])
        if turn:
            work_off(runtime, sources)
    assert {block.document: block.text for block in site.blocks()} == texts != {}

    stored = [key for key, _ in runtime.store.list()]
    assert any("/results/" in key for key in stored) and any("/content/" in key for key in stored)
    report = site.mill.ingest(bucket.uri.rstrip("/"))
    assert (report.seen, report.unchanged) == (len(texts), len(texts))
    with pytest.raises(UsageError, match="own home or store"):
        site.mill.ingest(f"{bucket.uri}store")


@pytest.mark.parametrize("kind", ["bucket", "container"])
def test_metadata_decides_who_reads(site, configure, request, kind):
    place = request.getfixturevalue(kind)
    source = {"uri": f"{place.uri}raw", "tenant_metadata": "Owner", "roles_metadata": "roles"}
    configure(source, store=f"{place.uri}store")

    def readers(**metadata):
        place.put("raw/a.md", "Pelican.", **metadata)
        report = site.mill.ingest()
        callers = [(tenant, role) for tenant in ("acme", "zeta") for role in ("hr", "legal")]
        return report, [(t, r) for t, r in callers if site.found("Pelican", tenant=t, roles=[r])]

    assert readers(owner="acme", roles="hr, legal")[1] == [("acme", "hr"), ("acme", "legal")]
    report, allowed = readers(owner="acme", roles="hr")
    assert (report.unchanged, allowed) == (1, [("acme", "hr")])
    assert readers(owner="zeta", roles="hr")[1] == [("zeta", "hr")]
    report, allowed = readers(owner="zeta")
    assert (report.failed, allowed) == (1, []) and "no roles" in report.failures[0].cause


def test_new_content_never_goes_live_under_the_roles_of_the_old(site, bucket, configure):
    runtime = configure({"uri": bucket.uri, "roles_metadata": "roles"})
    bucket.put("a.md", "Heron.", roles="staff")
    [plan] = intake.sync(runtime, intake.resolve(runtime, [])[0]).values()
    bucket.put("a.md", "Pelican.", roles="hr")

    site.mill._work_off(plan, lambda _: None)
    assert site.found("Pelican", roles=["staff"]) == []
    site.mill.ingest()
    assert site.found("Pelican", roles=["staff"]) == []
    assert site.found("Pelican", roles=["hr"]) == ["a.md"]


def test_claim_checks_are_ordered_by_version_and_outlast_listings(site, bucket, configure):
    runtime = configure(
        {"uri": bucket.uri}, {"uri": f"{bucket.uri}in/", "claim_checks": True, "tenant": "*"}
    )
    sources = intake.resolve(runtime, [])

    def send(version, text):
        bucket.put(f"in/{version}", text)
        message = intake.ClaimCheck(
            document_id="handbook",
            version=version,
            document_title="Handbook",
            source_format="MD",
            s3_bucket=bucket.name,
            s3_raw_key=f"in/{version}",
            tenant_id="default",
            allowed_roles=["hr"],
        )
        return intake.claim_check(runtime, sources, message)

    first = send(2, "Pelican.")
    work_off(runtime, sources)
    assert {send(1, "Heron."), send(2, "Pelican.")} == {first}
    assert intake.due_tenants(runtime, [bucket.uri]) == []
    bucket.put("in/unannounced.md", "Heron.")
    intake.look(runtime, sources, [bucket.delete("in/2")])
    assert site.mill.ingest(allow_empty=True).seen == 0
    assert (site.found("Pelican", roles=["hr"]), site.found("Pelican")) == (["Handbook"], [])
    assert site.mill.purge("handbook") == ["Handbook"]
    send(2, "Pelican.")
    assert site.documents() == {}
    send(3, "Stork.")
    assert site.documents()["Handbook"].status == "UPLOADED"
