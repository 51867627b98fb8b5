import json
import os
import secrets
import subprocess
import sys
from contextlib import suppress

import httpx
import psutil
import pytest

from docmill.local import prefect_server
from tests.support.object_stores import bucket, minio  # noqa: F401


class Team:
    """Machines that share the site's database, store and Prefect server, each with its own home."""

    def __init__(self, site, folder):
        self.site, self.folder, self.processes = site, folder, []
        self.pool = f"pool-{secrets.token_hex(4)}"
        self.server = prefect_server.ensure(site.mill.settings.home)
        auth = tuple(self.server.auth.split(":"))
        self.api = httpx.Client(base_url=self.server.api_url, auth=auth, timeout=60)

    def start(self, machine, source, *arguments, program="docmill", **variables):
        folder = self.folder / machine
        folder.mkdir(exist_ok=True)
        (folder / "docmill.toml").write_text(f"[[sources]]\nuri = {json.dumps(str(source))}\n")
        own = {
            "DOCMILL_HOME": str(folder / "home"),
            "DOCMILL_WORKERS": "1",
            "DOCMILL_POLL_SECONDS": "1",
            "PREFECT_HOME": str(folder / "prefect"),
            "PREFECT_API_URL": self.server.api_url,
            "PREFECT_API_AUTH_STRING": self.server.auth,
        }
        with (folder / "log").open("w") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", program, "deploy", *map(str, arguments)],
                env=os.environ | own | variables,
                cwd=folder,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process

    def log(self, machine):
        return (self.folder / machine / "log").read_text()

    def kill(self, process):
        """As a power cut would: the worker and every process below it."""
        if process.poll() is None:
            root = psutil.Process(process.pid)
            root.suspend()
            for member in [*root.children(recursive=True), root]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            process.wait()

    def deployments(self):
        return {d["name"]: d for d in self.site.prefect("deployments/filter", {})}

    def runs(self, deployment, *states):
        wanted = {"state": {"type": {"any_": states}}}
        body = {"deployments": {"name": {"any_": [deployment]}}, "flow_runs": wanted}
        return self.site.prefect("flow_runs/filter", body)

    def close(self):
        for process in self.processes:
            self.kill(process)
        for automation in self.site.prefect("automations/filter", {}):
            self.api.delete(f"automations/{automation['id']}")
        for deployment in self.deployments().values():
            self.api.delete(f"deployments/{deployment['id']}")
        self.api.close()


@pytest.fixture
def team(site, tmp_path):
    team = Team(site, tmp_path)
    yield team
    team.close()
