import shutil
import threading
from datetime import UTC, datetime
from pathlib import Path

import yaml

from tests.support.site import eventually, prose

PATIENCE = 180
DEFINITIONS = Path(__file__).parents[2] / "prefect.yaml"
NAMES = {d["name"] for d in yaml.safe_load(DEFINITIONS.read_text())["deployments"]}


def test_an_upload_starts_an_ingest_and_the_schedule_a_backfill(team, site, bucket):
    worker = team.start("alone", bucket.uri)
    eventually(lambda: team.runs("sensor", "RUNNING"), PATIENCE)
    assert team.deployments().keys() == NAMES

    bucket.put("new notes.md", f"# Notes\n\nquokka {prose(1)}")
    [run, *_] = eventually(lambda: team.runs("ingest", "COMPLETED"), PATIENCE)
    assert run["created_by"]["type"] == "AUTOMATION"
    assert site.found("quokka") == ["new notes.md"]

    # The hourly schedule is moved to this moment, and the server's scheduler does the rest.
    backfill = team.deployments()["backfill"]
    path, now = f"deployments/{backfill['id']}", datetime.now(UTC).isoformat()
    hourly = {"schedule": {"interval": 3_600, "anchor_date": now}}
    schedule = backfill["schedules"][0]["id"]
    team.api.patch(f"{path}/schedules/{schedule}", json=hourly).raise_for_status()
    team.api.post(f"{path}/schedule", json={"start_time": now}).raise_for_status()
    [run, *_] = eventually(lambda: team.runs("backfill", "COMPLETED"), PATIENCE)
    assert run["auto_scheduled"]

    worker.terminate()
    worker.wait(PATIENCE)
    assert not team.runs("sensor", "RUNNING"), "it would hold its slot against the next"


def test_three_workers_share_a_backfill_and_one_is_killed(team, site, monkeypatch):
    names = [f"memo {number}.md" for number in range(12)]
    for number, name in enumerate(names):
        # Blank lines make each file a group of its own, at no cost in blocks.
        site.write(name, f"# Memo {number}\n\n{prose(number)}" + "\n" * 210_000)
    go_on, answer = threading.Event(), site.embedder.answer
    site.callback(go_on.set)
    monkeypatch.setattr(site.embedder, "answer", lambda *a: go_on.wait() and answer(*a))

    assert team.start("admin", site.folder, "--pool", team.pool).wait() == 0, team.log("admin")
    team.api.delete(f"deployments/{team.deployments()['sensor']['id']}")
    workers = [team.start(f"w{n}", site.folder, "--pool", team.pool, "--worker") for n in range(3)]
    path = f"work_pools/{team.pool}/workers/filter"
    eventually(lambda: len(site.prefect(path, {})) == 3, PATIENCE)
    site.prefect(f"deployments/{team.deployments()['backfill']['id']}/create_flow_run", {})

    holders = "SELECT DISTINCT lease_holder FROM docmill.documents WHERE lease_holder IS NOT NULL"
    eventually(lambda: len(site.sql(holders)) == 3, PATIENCE)
    team.kill(workers[0])
    go_on.set()
    eventually(lambda: not site.sql(holders), PATIENCE)
    eventually(lambda: len(team.runs("backfill-share", "COMPLETED")) >= 2, PATIENCE)

    documents = site.documents()
    assert {name: (d.status, d.version) for name, d in documents.items()} == dict.fromkeys(
        names, ("PROCESSED", 1)
    )
    indexed = "SELECT count(*) FROM docmill.timeline WHERE stage = 'indexed'"
    assert site.sql(indexed) == site.sql("SELECT count(*) FROM docmill.blocks") == [(len(names),)]
    assert site.sql("SELECT count(DISTINCT flow_run) >= 2 FROM docmill.versions") == [(True,)]


def test_prefects_own_command_registers_the_same_deployments(team, site, tmp_path):
    team.api.post("work_pools/", json={"name": "docmill", "type": "process"})
    (tmp_path / "checkout").mkdir()
    shutil.copy(DEFINITIONS, tmp_path / "checkout")
    process = team.start("checkout", site.folder, "--all", program="prefect")
    assert process.wait() == 0, team.log("checkout")
    assert team.deployments().keys() == NAMES
    automations = {a["name"] for a in site.prefect("automations/filter", {})}
    assert automations == {"docmill-object-changed", "docmill-dead-letters"}
