import signal

import pytest

from docmill.errors import DocmillError, Outage, PassingFault, UsageError
from docmill.pipeline import work
from docmill.workers import WorkerPool
from tests.support.site import eventually


@pytest.fixture
def before_parse(monkeypatch):
    """Takes a function of the pool and the URI, to be called ahead of each parse."""
    call_all = WorkerPool.map

    def install(hook):
        def call(pool, seconds, function, arguments):
            try:
                if function is work.parse:
                    hook(pool, arguments[1])
            except DocmillError as fault:
                return fault
            return call_all(pool, seconds, function, [arguments])[0]

        def hooked(pool, seconds, function, calls):
            return [call(pool, seconds, function, arguments) for arguments in calls]

        monkeypatch.setattr(WorkerPool, "map", hooked)

    return install


def test_a_crashing_file_is_retried_alone_while_its_group_goes_live(site, before_parse):
    for name in "heron", "pelican", "stork":
        site.write(f"{name}.md", f"The {name}.")
    tries = []

    def crash(pool, uri):
        if "pelican" in uri:
            tries.append(uri)
            if len(tries) == 2:
                eventually(lambda: site.found("heron") and site.found("stork"))
            pool.run(30, signal.raise_signal, signal.SIGKILL)

    before_parse(crash)
    report = site.ingest()

    assert (report.indexed, len(tries)) == (2, 5)  # in its group, then alone with three retries
    pelican = site.documents()["pelican.md"]
    assert pelican.dead_letter and "crashed" in pelican.error

    before_parse(lambda *_: None)
    with pytest.raises(UsageError, match="PROCESSED"):
        site.mill.retry("heron.md")
    assert site.mill.retry().indexed == 1
    assert site.documents()["pelican.md"].version == 1
    assert site.mill.retry().seen == 0


def test_retries_spent_on_an_outage_are_not_the_documents(site, before_parse):
    site.write("a.md", "Pelican.")
    faults = [PassingFault("It crashed."), *[Outage("The store is away.")] * 3]

    def fail(pool, uri):
        if faults:
            raise faults.pop()

    before_parse(fail)
    assert (site.ingest().indexed, faults) == (1, [])


def test_a_named_failure_is_really_parsed_again(site):
    site.write("bad.pdf", b"%PDF-1.7 and nothing else")
    site.ingest()
    assert site.mill.retry().seen == 0
    status, report = site.json("retry", "bad.pdf")
    assert (status, report["failed"], report["parsed"]) == (1, 1, 1)


def test_more_than_five_dead_letters_raise_an_event(site):
    for number in range(7):
        site.write(f"{number}.md", f"Pelican {number}.")
    site.embedder.poison = "Pelican"
    run = site.ingest().run_url.rpartition("/")[2]

    wanted = {
        "event": {"name": ["docmill.dead-letters.waiting"]},
        "related": {"id": [f"prefect.flow-run.{run}"]},
    }
    [event] = eventually(lambda: site.prefect("events/filter", {"filter": wanted})["events"])
    assert event["payload"] == {"count": 7}
