"""Requests made up from the OpenAPI schema."""

import subprocess
import sys
from uuid import uuid4

from tests.support.pdfs import make_pdf, paragraph
from tests.support.server import upload


def test_schemathesis_finds_no_server_error(service, tmp_path):
    key = service.key(roles=["staff"])
    document = upload(service.client(key), "memo.pdf", make_pdf(paragraph())).json()["id"]
    service.work()
    # With a real id, requests get past the 404. A deletion would end that, so it has its own.
    (tmp_path / "schemathesis.toml").write_text(
        f"""parameters = {{ "path.id" = "{document}" }}
        [[operations]]
        include-method = "DELETE"
        parameters = {{ "path.id" = "{uuid4()}" }}
        """
    )
    options = "--checks not_a_server_error --phases coverage,fuzzing --max-examples 10 --seed 1"
    options += " --generation-database none --suppress-health-check all"
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{service.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {key}", *options.split()]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    assert service.site.sql("SELECT 1 FROM docmill.queries"), "no search got through"
