import json
from concurrent.futures import ThreadPoolExecutor

from docmill.storage import objects
from tests.support.site import eventually, prose


def test_a_503_is_retried(site):
    site.write("a.md", "Pelican.")
    site.embedder.fail_next(503)
    report = site.ingest()

    document = site.documents()["a.md"]
    assert (document.status, document.error) == ("PROCESSED", None)
    assert site.tasks(report, 6)["embed a.md"]["run_count"] == 2


def test_after_an_outage_parse_and_extract_are_cached(site):
    site.write("a.md", "Heron.")
    site.ingest()
    site.write("a.md", "Pelican.")
    site.embedder.down_with = 503

    paused = site.ingest()

    assert "every request" in paused.paused and (paused.waiting, paused.failed) == (1, 0)
    document = site.documents()["a.md"]
    assert (document.status, document.attempts) == ("UPLOADED", 0) and "503" in document.error
    assert site.found("Heron") == ["a.md"]
    assert "keywords alone" in site.mill.search("Heron").warning

    site.embedder.down_with = None
    report = site.ingest()

    assert (report.indexed, report.parsed, report.embedded) == (1, 0, 1)
    assert {name: run["state_name"] for name, run in site.tasks(report, 6).items()} == {
        "parse a.md": "Cached",
        "extract a.md": "Cached",
        "check a.md": "Cached",
        "embed a.md": "Completed",
        "index a.md": "Completed",
        "tidy the index": "Completed",
    }
    assert site.documents()["a.md"].error is None


def test_a_bad_key_pauses_the_run_with_status_2(site):
    site.write("a.md", "Pelican.")
    site.embedder.down_with = 401
    status, report = site.json("ingest", site.folder)
    assert (status, report["waiting"], len(site.embedder.requests)) == (2, 1, 1)


def test_throttling_fails_no_document(site):
    site.write("a.md", prose(1, 20))
    site.embedder.fail_next(429, times=6, headers={"retry-after-ms": "20"})
    assert site.ingest().indexed == 1


def test_requests_stay_within_prefects_concurrency_limit(site):
    for number in range(4):
        site.write(f"{number}.txt", prose(number, 700))
    site.embedder.latency = 0.2
    site.with_settings(embed_concurrency=2)
    site.ingest()
    limit = site.prefect("v2/concurrency_limits/docmill-requests-openai-text-embedding-3-small")
    assert (limit["limit"], limit["active_slots"], site.embedder.peak_concurrency) == (2, 0, 2)


def test_a_document_that_breaks_the_embedder_is_dead_lettered_alone(site):
    for name in "heron", "pelican", "stork":
        site.write(f"{name}.md", f"The {name} is confidential.")
    site.embedder.poison = "pelican"

    report = site.ingest()

    assert (report.indexed, [f.document for f in report.failures]) == (2, ["pelican.md"])
    assert site.documents()["pelican.md"].dead_letter
    run = site.prefect(f"flow_runs/{report.run_url.rpartition('/')[2]}")
    assert (run["name"], run["state_type"]) == ("documents for default", "FAILED")
    tasks, artifacts = site.tasks(report, 7), site.of_run("artifacts", report)
    assert any(r"pelican\.md" in artifact["data"] for artifact in artifacts)
    logs = eventually(lambda: site.of_run("logs", report))
    assert "confidential" not in json.dumps([run, tasks, artifacts, logs])

    site.embedder.poison = None
    assert site.ingest().failed == 1
    assert site.ingest(refresh=True).indexed == 1


def test_a_parse_that_overruns_is_killed(site):
    site.write("slow.md", prose(1, 20_000))
    site.with_settings(parse_seconds=0.05)
    [failure] = site.ingest().failures
    assert "no progress for 0.05 s" in failure.cause


def test_after_a_kill_the_next_run_finishes_with_the_same_blocks(site):
    for number in range(3):
        site.write(f"{number}.txt", prose(number, 1_000))
    site.ingest(tenant="undisturbed")
    site.with_settings(lease_seconds=3_600)
    process = site.start("ingest", site.folder)
    eventually(lambda: any(d.status == "PROCESSING" for d in site.documents().values()))
    process.kill()
    process.wait()

    site.ingest()

    for name, document in site.documents().items():
        assert (document.status, document.version) == ("PROCESSED", 1)
        ours, theirs = (site.mill.show(name, tenant=t).blocks for t in ("default", "undisturbed"))
        assert [block.text for block in ours] == [block.text for block in theirs]


def test_two_runs_at_once_give_the_rows_of_one(site):
    for number in range(520):  # several groups
        site.write(f"{number}.md", f"Memo {number}.")
    runs = [site.start("ingest", site.folder, "--json") for _ in range(2)]
    reports = [json.loads(run.communicate()[0]) for run in runs]

    assert [report["indexed"] + report["unchanged"] for report in reports] == [520, 520]
    assert sum(report["parsed"] for report in reports) == 520
    assert site.sql("SELECT count(*) FROM docmill.blocks") == [(520,)]
    assert site.sql("SELECT max(version) FROM docmill.versions") == [(1,)]


def test_a_document_removed_while_it_is_indexed_stays_out(site):
    site.write("a.md", "Pelican.")
    site.embedder.latency = 1
    with ThreadPoolExecutor() as threads:
        running = threads.submit(site.ingest)
        eventually(lambda: site.embedder.requests)
        site.mill.rm("a.md")
    assert running.result().indexed == 0
    assert site.sql("SELECT count(*) FROM docmill.blocks") == [(0,)]


def test_a_worker_that_lost_its_lease_cannot_commit(site):
    site.write("a.md", "Heron.")
    site.embedder.latency = 2
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(site.mill.ingest, site.folder)
        eventually(lambda: site.embedder.requests)
        site.embedder.latency = 0
        site.write("a.md", "Pelican.")
        site.with_settings().ingest(site.folder)
    slow.result()
    assert [(block.text, block.version) for block in site.blocks()] == [("Pelican.", 1)]


def test_a_rename_between_hashing_and_parsing_condemns_no_content(site, monkeypatch):
    path, hash_file = site.write("a.md", "Pelican."), objects.sha256

    def hash_then_rename(*arguments):
        hashed = hash_file(*arguments)
        if path.exists():
            path.rename(site.folder / "b.md")
        return hashed

    monkeypatch.setattr(objects, "sha256", hash_then_rename)
    site.ingest()
    assert site.ingest().failed == 0 and site.found("Pelican") == ["b.md"]
