"""The HTTP service on loopback, over a site."""

import threading
from contextlib import ExitStack, closing

import httpx
import pytest

from docmill.db import keys
from docmill.flows.session import session
from docmill.runtime import Runtime
from docmill.server import running
from docmill.settings import load_settings
from tests.support.site import eventually


class Service(ExitStack):
    """It has no worker: `work` indexes what has been uploaded, and `start_worker` keeps at it."""

    def __init__(self, site, **overrides):
        super().__init__()
        self.site = site
        self.runtime = self.enter_context(closing(Runtime(load_settings(**overrides))))
        listener = self.enter_context(running.listen("127.0.0.1", 0))
        self.url, server = running.url_of(listener), running.http_server(self.runtime)
        self.app = server.config.app
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        self.callback(thread.join)
        self.callback(setattr, server, "should_exit", True)
        eventually(lambda: server.started)

    def key(self, tenant="default", roles=(), write=True):
        with self.runtime.database.connection() as connection:
            return keys.create(connection, tenant, roles, write)[0]

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return self.enter_context(httpx.Client(base_url=self.url, headers=headers, timeout=60))

    def work(self, tenant="default"):
        with session(self.runtime):
            from docmill.flows.ingest import ingest

            ingest(tenant, [self.runtime.store.uri], return_state=True)

    def start_worker(self):
        self.enter_context(session(self.runtime))
        from docmill.flows.warm import WarmWorker

        return self.enter_context(WarmWorker(self.runtime, [self.runtime.store.uri]))


def upload(client, name, content, path="", **fields):
    return client.post(f"/api/v1/documents{path}", files={"file": (name, content)}, data=fields)


@pytest.fixture
def service(site):
    with Service(site) as service:
        yield service
