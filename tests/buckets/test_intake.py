"""What reaches the ledger. Nothing here is parsed."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from botocore.client import BaseClient
from botocore.exceptions import ClientError

from docmill.errors import Outage, UsageError
from docmill.pipeline import intake
from docmill.pipeline.mirror import Options
from docmill.pipeline.survey import survey
from docmill.storage import objects
from tests.support.site import eventually


def audiences(site):
    rows = site.sql(
        """SELECT t.name, d.name, roles FROM docmill.documents d
           JOIN docmill.tenants t ON t.id = tenant_id WHERE removed IS NULL"""
    )
    return {(tenant, name): roles for tenant, name, roles in rows}


def fail(monkeypatch, code, when):
    call = BaseClient._make_api_call

    def failing(client, operation, parameters):
        if when(operation, parameters):
            raise ClientError({"Error": {"Code": code}}, operation)
        return call(client, operation, parameters)

    monkeypatch.setattr(BaseClient, "_make_api_call", failing)


def test_many_keys_and_a_listing_that_fails_midway(site, bucket, configure, monkeypatch):
    keys = [f"{number:04}.md" for number in range(1_010)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(bucket.put, keys, keys))
    runtime = configure({"uri": bucket.uri})
    [source] = intake.resolve(runtime, [])
    intake.sync(runtime, source)
    assert sorted(site.documents()) == keys
    bucket.delete(keys[0])
    with monkeypatch.context() as patch:
        fail(patch, "InternalError", lambda _, parameters: "ContinuationToken" in parameters)
        report = intake.sync(runtime, source)["default"].report
    assert (report.removed, len(report.unlisted), sorted(site.documents())) == (0, 1, keys)
    intake.sync(runtime, source)
    assert sorted(site.documents()) == keys[1:]


def test_denial_an_outage_and_an_empty_listing_remove_nothing(site, bucket, configure, monkeypatch):
    runtime = configure({"uri": bucket.uri})
    sources, uri = intake.resolve(runtime, []), bucket.put("a.md", "Text.")
    assert intake.look(runtime, sources, [uri, "s3://other/a.md"]) == {"default"}
    bucket.delete("a.md")
    fail(monkeypatch, "403", lambda operation, _: operation == "HeadObject")
    intake.look(runtime, sources, [uri])
    assert intake.sync(runtime, sources[0])["default"].report.withheld == 1
    bucket.client.delete_bucket(Bucket=bucket.name)
    with pytest.raises(Outage):
        intake.look(runtime, sources, [uri])
    assert list(site.documents()) == ["a.md"]


def test_a_stale_listing_does_not_undo_a_hint(site, bucket, configure):
    runtime = configure({"uri": bucket.uri})
    sources = intake.resolve(runtime, [])
    bucket.put("a.md", "Text.")
    stale = objects.list_source(bucket.uri)
    intake.look(runtime, sources, [bucket.put("b.md", "Text.")])
    survey(runtime, sources, [stale], Options())
    assert list(site.documents()) == ["a.md", "b.md"]


def test_key_patterns_nested_sources_and_forgotten_settings(site, bucket, configure):
    for key in ["acme/hr/a.md", "zeta/legal/b.md", "acme/stray.md", "shop/x/c.md"]:
        bucket.put(key, "Text.")
    runtime = configure(
        {"uri": bucket.uri, "key_pattern": "{tenant}/{role}/"},
        {"uri": f"{bucket.uri}shop", "tenant": "retail"},
    )
    plans = intake.sync(runtime, intake.resolve(runtime, [])[0])
    assert [problem.document for problem in plans["default"].report.failures] == ["acme/stray.md"]
    expected = {
        ("acme", "acme/hr/a.md"): ["hr"],
        ("zeta", "zeta/legal/b.md"): ["legal"],
        ("retail", "x/c.md"): None,
    }
    assert audiences(site) == expected
    assert intake.due_tenants(runtime, [f"{bucket.uri}zeta/"]) == ["zeta"]
    runtime = configure()
    intake.sync(runtime, *intake.resolve(runtime, [f"{bucket.uri}acme"]))
    assert audiences(site) == expected
    with pytest.raises(UsageError, match="say whose"):
        intake.resolve(runtime, [bucket.uri], roles=[])


def test_a_source_given_to_another_tenant_leaves_the_first(site, configure):
    site.write("a.md", "Text.")
    for tenant in "acme", "zeta":
        runtime = configure({"uri": str(site.folder), "tenant": tenant})
        intake.sync(runtime, *intake.resolve(runtime, []))
        assert audiences(site) == {(tenant, "a.md"): None}


def test_claim_checks_name_only_what_is_configured(bucket, configure):
    inbox = {"uri": f"{bucket.uri}in", "claim_checks": True, "tenant": "acme"}
    runtime = configure(inbox, {"uri": f"{bucket.uri}listed", "tenant": "acme"})
    good = {"document_id": "1", "s3_bucket": bucket.name, "s3_raw_key": "in/a", "tenant_id": "acme"}
    keys = [{"s3_raw_key": key} for key in ("inner/a", "listed/a", "in/../listed/a")]
    for wrong in [{"s3_bucket": "other"}, {"tenant_id": "zeta"}, *keys]:
        with pytest.raises(UsageError, match="configured"):
            intake.claim_check(
                runtime, intake.resolve(runtime, []), intake.ClaimCheck(**good | wrong)
            )


def test_hints_follow_a_restricted_folder_and_pass_over_links(site, configure):
    runtime, old = configure(), site.write("hr/a.md", "Text.").parent
    (site.folder / "link.md").symlink_to(site.write("b.md", "Text."))
    sources = intake.resolve(runtime, [str(site.folder)])
    intake.sync(runtime, sources[0])
    intake.sync(runtime, *intake.resolve(runtime, [str(old)], roles=["hr"]))
    new = old.rename(site.folder / "people")
    for path in old, new, site.folder / "link.md", site.write(".hidden/c.md", "Text."):
        intake.look(runtime, sources, [path.as_uri()])
    assert audiences(site) == {("default", "a.md"): ["hr"], ("default", "b.md"): None}


def test_a_hint_reads_a_few_rows_among_many(site, configure):
    runtime, path = configure(), site.write("a.md", "Text.")
    sources = intake.resolve(runtime, [str(site.folder)])
    intake.sync(runtime, sources[0], backfill=True)
    site.sql(
        """INSERT INTO docmill.documents (id, tenant_id, uri, name, size, fingerprint, settled,
                                          status)
           SELECT gen_random_uuid(), tenant_id, uri || n, name, size, '', true, 'PROCESSED'
           FROM docmill.documents, generate_series(1, 15000) AS n"""
    )

    def rows_read():
        runtime.database.close()  # a session reports its counts as it ends
        others = """SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
                    AND backend_type = 'client backend' AND pid <> pg_backend_pid()"""
        eventually(lambda: not site.sql(others))
        return site.sql(
            """SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables
               WHERE relname = 'documents'"""
        )[0][0]

    before = rows_read()
    hints = [path.as_uri(), site.write("b.md", "Text.").as_uri()]
    assert intake.look(runtime, sources, hints) == {"default"}
    assert 0 < rows_read() - before < 50
    assert site.sql("SELECT name FROM docmill.documents WHERE backfill") == []


def test_listing_a_folder_imports_no_vendors_library(site):
    script = f"""import sys, docmill
docmill.Docmill().ingest({str(site.folder)!r})
print(*{{"boto3", "botocore", "azure", "prefect"}} & sys.modules.keys())"""
    site.write("tool.exe", "Passed over.")
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
