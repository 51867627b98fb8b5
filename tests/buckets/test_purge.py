from docmill.digest import digest
from docmill.pipeline import intake


def test_a_purge_erases_every_version_and_spares_what_is_shared(site, configure):
    site.write("secret.md", "Pelican.")
    site.write("copy.md", "Stork.")
    site.write("kept.md", "Stork.")
    site.ingest()
    site.write("secret.md", "Heron.")
    site.ingest()
    (site.folder / "copy.md").unlink()
    site.ingest()
    assert {"blocks", "postings"} <= set(site.traces("heron")) and site.traces("pelican")

    assert site.mill.purge("secret.md", "copy.md") == ["copy.md", "secret.md"]
    assert site.traces("pelican") + site.traces("heron") + site.traces("copy.md") == []
    counts = [site.sql(f"SELECT count(*) FROM docmill.{t}")[0][0] for t in ("vectors", "versions")]
    assert counts == [1, 1]
    assert site.sql("SELECT count(DISTINCT document_id) FROM docmill.timeline") == [(1,)]
    assert not list(site.folder.parent.glob("store/*/results/*"))
    assert any(trace.endswith(".ir.json") for trace in site.traces("stork"))
    assert (site.ingest().skipped, site.found("Stork")) == (1, ["kept.md"])
    assert site.ingest(restore=True).indexed == 1
    assert site.found("Heron") == ["secret.md"]


def test_purging_a_tenant_erases_its_uploads_and_leaves_other_tenants(site, configure):
    runtime, key = configure(), f"{digest('acme')}/uploads/report.md"
    site.write("a.md", "Pelican.")
    site.ingest(tenant="acme")
    runtime.store.write(key, b"Heron.")
    for tenant in "acme", "zeta":
        uri = runtime.store.uri_of(key.replace(digest("acme"), digest(tenant)))
        intake.submit(runtime, tenant, "report", uri, size=6)
    assert site.command("rm", "--purge", "--all").returncode == 2
    reply = site.json("rm", "--purge", "--all", "--tenant", "acme")
    assert reply == (0, {"removed": ["a.md", "report.md"]})
    assert site.traces("pelican") + site.traces("heron") == []
    assert list(site.documents(tenant="zeta")) == ["report.md"]
