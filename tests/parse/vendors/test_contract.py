"""What every back end must do, through its real SDK against a stand-in."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from types import SimpleNamespace

import pytest

from docmill.errors import DocumentFault, Outage, Refused
from docmill.ir import Span
from docmill.parse.vendors.base import Partial
from docmill.parse.vendors.routes import BACK_ENDS, routes_of
from docmill.pipeline import work
from docmill.pipeline.vendors.jobs import Withdrawn, close_tickets
from docmill.pipeline.vendors.reading import Reading
from docmill.settings import load_settings
from docmill.storage import objects
from docmill.storage.store import Store
from tests.support.azure_standin import AzureStandIn
from tests.support.llamaparse_standin import LlamaParseStandIn
from tests.support.marker_standin import MarkerStandIn
from tests.support.mineru_standin import MinerUStandIn
from tests.support.pdfs import Text, make_pdf
from tests.support.site import eventually
from tests.support.textract_standin import TextractStandIn
from tests.support.vendor_standin import CONFIDENCE, KEY, TABLE, TABLE_BOX
from tests.support.vendor_uploads import serving

STAND_INS = [TextractStandIn, AzureStandIn, LlamaParseStandIn, MarkerStandIn, MinerUStandIn]
PAGES = [(f"Chapter {n}", f"The body of page {n}.") for n in (1, 2, 3)]
PDF = make_pdf(*([Text(title, 72, 100), Text(body, 72, 200)] for title, body in PAGES))


def over(stand_ins):
    return pytest.mark.parametrize("server", stand_ins, indirect=True, ids=lambda kind: kind.name)


every_back_end = over(STAND_INS)
those_with_jobs = over([kind for kind in STAND_INS if kind.has_jobs])


@pytest.fixture
def server(request, monkeypatch):
    with serving(request.param, monkeypatch) as server:
        yield server


@pytest.fixture
def store(tmp_path):
    return Store(objects.prefix_of(str(tmp_path / "store")))


@pytest.fixture
def read(server, store, tmp_path):
    (path := tmp_path / "report.pdf").write_bytes(PDF)
    settings = load_settings(
        parsers={"pdf": server.name},
        parser_options={server.name: server.options()},
        retry_seconds=0.001,
    )
    here = SimpleNamespace(run=lambda seconds, function, *arguments: function(*arguments))
    runtime, uri = SimpleNamespace(settings=settings, pool=here), path.as_uri()

    def read(stopping=None, own_key="hash.version1.ir.json"):
        route, options = routes_of(settings)[".pdf"], settings.parse_options
        reading = Reading(store, route, options, uri, objects.sha256(uri, 1), ".pdf", own_key)
        reading.fulfil(reading.order(), runtime, stopping or threading.Event())
        return work.read_ir(store, reading.ir_key)

    return read


def assert_whole(document):
    assert [(e.kind, e.text, e.boxes[0].page) for e in document.elements] == [
        (kind, text, number)
        for number, (title, body) in enumerate(PAGES, 1)
        for kind, text in [("heading", title), ("paragraph", body), ("table", "")]
    ]


def stop_while_it_waits(server, read):
    server.polls_needed, stopping = 10**9, threading.Event()
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(read, stopping)
        try:
            eventually(lambda: waiting.done() or any(j.polls for j in list(server.jobs.values())))
        finally:
            stopping.set()
    assert isinstance(waiting.exception(), Outage)
    server.polls_needed = 0


def test_every_back_end_has_a_stand_in():
    assert {kind.name for kind in STAND_INS} == set(BACK_ENDS)


@every_back_end
def test_paged_results_arrive_whole_with_tables_boxes_and_confidence(server, read, store):
    server.page_size = 25
    document = read()
    assert_whole(document)
    if isinstance(server, TextractStandIn):  # the others answer in one piece
        assert server.pages_served > 3 and not server.objects
    last = document.elements[-1]
    assert (last.table.rows, last.table.header_rows) == (TABLE, 1)
    assert last.table.spans == [Span(0, 0, 1, 2)]
    assert last.boxes == [pytest.approx((3, *TABLE_BOX), abs=1)]
    confidence = CONFIDENCE if server.gives_confidence else None
    assert [page.ocr_confidence for page in document.pages] == [confidence] * 3
    assert not any(KEY.encode() in store.read(key) for key, _ in store.list())


@every_back_end
def test_throttling_is_waited_out_at_no_cost(server, read):
    server.throttle_every, server.requests, server.page_size = 3, 2, 25
    assert_whole(read())
    assert server.throttled and len(server.jobs) == 1


@every_back_end
@pytest.mark.parametrize(("outcome", "fault"), [("partial", Partial), ("failed", DocumentFault)])
def test_a_partial_or_failed_job_is_refused_and_not_kept(server, read, store, outcome, fault):
    server.outcome = outcome
    with pytest.raises(fault, match=f"(?i){server.name}") as raised:
        read()
    assert "Chapter" not in str(raised.value)
    assert (len(server.jobs), list(store.list())) == (1, [])
    server.outcome = "whole"
    assert_whole(read())


@every_back_end
def test_a_new_version_of_docmill_does_not_pay_again(server, read):
    assert read() == read(own_key="hash.version2.ir.json")
    assert len(server.jobs) == 1


@over([kind for kind in STAND_INS if kind.has_key])
def test_a_bad_key_is_the_systems_fault(server, read):
    server.key = "another"
    with pytest.raises(Refused) as raised:
        read()
    assert KEY not in str(raised.value) and not server.jobs


@those_with_jobs
def test_a_job_is_taken_up_after_a_restart(server, read):
    stop_while_it_waits(server, read)
    assert_whole(read())
    assert len(server.jobs) == 1


@over([AzureStandIn])
def test_scattered_errors_do_not_end_a_long_job(server, read):
    answer, polls, server.polls_needed = server.answer, count(), 8
    server.answer = lambda request: (
        (500, {}) if request.method == "GET" and next(polls) % 2 else answer(request)
    )
    assert_whole(read())
    assert len(server.jobs) == 1


@those_with_jobs
def test_a_job_that_the_vendor_has_forgotten_is_sent_again(server, read):
    stop_while_it_waits(server, read)
    server.jobs = {"expired": None}
    assert_whole(read())
    assert len(server.jobs) == 2


@over([TextractStandIn])
def test_a_purge_during_a_job_leaves_nothing(server, read, store):
    server.polls_needed = 10**9
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(read)
        eventually(lambda: waiting.done() or any(j.polls for j in list(server.jobs.values())))
        close_tickets(store, [key for key, _ in store.list()])
        server.polls_needed = 0
    assert isinstance(waiting.exception(), Withdrawn)
    assert not list(store.list()) and not server.objects


@over([TextractStandIn])
def test_a_token_keeps_a_lost_reply_from_being_paid_for_twice(server, read):
    server.loses_replies = 2
    assert_whole(read())
    assert len(server.jobs) == 1
