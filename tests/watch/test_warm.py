import threading

from docmill.digest import digest
from docmill.flows.session import session
from docmill.pipeline import intake
from docmill.runtime import Runtime
from tests.support.site import eventually


def test_a_sensor_only_announces_and_a_worker_elsewhere_is_woken_by_the_ledger(site, monkeypatch):
    runtime = Runtime(site.mill.settings)
    site.callback(runtime.close)
    sources = intake.resolve(runtime, [str(site.folder)], "farm")
    with session(runtime):
        from docmill.flows import warm
        from docmill.flows.watch import watch

        def sense():
            watch(runtime, sources, [], drain=True, stop=threading.Event(), emit_only=True)

        site.write("first.md", "An aardvark.")
        sense()
        assert site.documents(tenant="farm")["first.md"].status == "UPLOADED"
        query = {"filter": {"resource": {"id": [f"docmill.tenant.{digest('farm')}"]}}}
        announced = {"tenant": "farm", "sources": [sources[0].uri]}
        eventually(
            lambda: any(
                (event["event"], event["payload"]) == ("docmill.object.changed", announced)
                for event in site.prefect("events/filter", query)["events"]
            )
        )

        monkeypatch.setattr(warm, "POLL_SECONDS", 3600)
        with warm.WarmWorker(runtime, [sources[0].uri], ["farm"]) as worker:
            eventually(worker.idle.is_set)
            site.write("second.md", "A badger.")
            sense()
            eventually(lambda: site.found("badger", tenant="farm"))


def test_stopping_hands_unfinished_work_back(site, watching):
    site.embedder.fail_next(429, headers={"retry-after": "30"})
    site.write("memo.md", "An aardvark.")
    with watching(site.folder):
        eventually(lambda: site.embedder.requests)
    assert site.sql("SELECT status, attempts FROM docmill.documents") == [("UPLOADED", 0)]
