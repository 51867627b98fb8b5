"""Ingesting through another parser."""

import json

from docmill.pipeline import intake
from docmill.pipeline.maintenance import retention
from docmill.settings import SourceSettings
from docmill.storage import objects
from tests.support.pdfs import lines, make_pdf
from tests.support.site import eventually
from tests.support.textract_standin import TextractStandIn
from tests.support.vendor_uploads import serving


def test_a_job_holds_up_nothing_is_paid_for_once_and_leaves_nothing(site, monkeypatch):
    def write_pdf(name, word):
        site.write(name, make_pdf(*[lines("Contract", f"It covers the {word}.", pitch=60)] * 2))

    def stored():
        return [key for key, _ in site.mill._runtime.store.list() if "/content/" in key]

    with serving(TextractStandIn, monkeypatch) as server:
        monkeypatch.setenv("DOCMILL_PARSERS", '{"pdf": "textract"}')
        monkeypatch.setenv("DOCMILL_PARSER_OPTIONS", json.dumps({"textract": server.options()}))
        monkeypatch.setenv("DOCMILL_WORKERS", "1")
        site.with_settings()
        for number in range(4):  # more than there are lanes
            write_pdf(f"a{number}.pdf", f"turbine{number}")
        site.write("copy.pdf", (site.folder / "a0.pdf").read_bytes())
        site.write("z.md", "The memo mentions a walrus.")

        server.polls_needed = 10**9
        process = site.start("ingest", site.folder)
        eventually(lambda: sum(job.polls > 0 for job in list(server.jobs.values())) == 4)
        eventually(lambda: site.documents()["z.md"].status == "PROCESSED")
        process.kill()
        process.wait()

        server.polls_needed, server.outcome = 0, "partial"
        write_pdf("b.pdf", "gearbox")
        report = site.ingest()
        assert (report.indexed, report.pages_sent, len(server.jobs)) == (6, 2, 5)
        assert site.found("Support") == ["a0.pdf", "a1.pdf", "a2.pdf", "a3.pdf", "copy.pdf"]
        assert site.found("gearbox") == ["b.pdf"]
        assert "parser_failed" in [flag["kind"] for flag in site.documents()["b.pdf"].flags]

        server.outcome, runtime = "whole", site.with_settings(retention_days=0)._runtime
        source = SourceSettings(uri=objects.prefix_of(str(site.folder)))
        intake.sync(runtime, source, backfill=True, refresh=True)
        assert (site.ingest().unchanged, len(server.jobs)) == (7, 5)
        assert site.ingest(refresh=True).pages_sent == 2
        assert "b.pdf" in site.found("Support")

        retention.sweep(runtime)
        assert sum(".answers." in key for key in stored()) == 5
        write_pdf("c.pdf", "flywheel")
        server.key = "another"
        site.write("zz.md", "Another memo.")
        report = site.ingest()
        assert (report.indexed, report.waiting, report.failed) == (1, 1, 0)
        assert "UnrecognizedClientException" in report.paused and server.objects
        assert site.sql("SELECT attempts FROM docmill.documents WHERE name = 'c.pdf'") == [(0,)]
        site.mill.purge(everything=True)
        assert not stored() and not server.objects
