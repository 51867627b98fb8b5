"""One home with real services for each pytest process, and a new database for each test."""

import os
import secrets
import signal
import sys
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings
from psycopg.conninfo import make_conninfo

from docmill.local import postgres, services
from docmill.local.home import prepare
from tests.support.openai_standin import OpenAIStandIn
from tests.support.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

KEPT_HOME = os.environ.get("DOCMILL_TEST_HOME")
for name in [n for n in os.environ if n.startswith(("DOCMILL_", "PREFECT_API", "OPENAI_"))]:
    del os.environ[name]
# In a background job SIGINT is ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def pytest_make_parametrize_id(val, argname):
    """Parallel processes must name a test alike, and a generated file holds the time of day."""
    return argname if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def new_home(tmp_path_factory, worker_id):
    """Makes homes that share their downloads, even with the other processes of a parallel run."""
    own = tmp_path_factory.getbasetemp()
    downloads = (own if worker_id == "master" else own.parent) / "downloads"

    def make(name="h"):
        home = tmp_path_factory.mktemp("home") / name
        prepare(home)
        for folder in "cache", "models":
            (downloads / folder).mkdir(parents=True, exist_ok=True)
            (home / folder).symlink_to(downloads / folder)
        return home

    return make


@pytest.fixture(scope="session")
def shared_home(new_home):
    """DOCMILL_TEST_HOME names a home to keep, whose services stay up between serial runs."""
    if KEPT_HOME:
        yield Path(KEPT_HOME)
        return
    home = new_home()
    yield home
    if handlers := sys.modules.get("prefect.logging.handlers"):
        handlers.APILogWorker.drain_all(timeout=30)  # or it would at exit, to a stopped server
    services.stop(home)


@pytest.fixture
def database_url(shared_home):
    server, name = postgres.ensure(shared_home), f"test_{secrets.token_hex(6)}"
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return make_conninfo(server, dbname=name)


@pytest.fixture
def site(shared_home, database_url, tmp_path, monkeypatch):
    """An empty folder of documents, and an index whose embedder records what it is sent."""
    with OpenAIStandIn() as embedder:
        variables = {
            "DOCMILL_HOME": shared_home,
            "DOCMILL_DATABASE_URL": database_url,
            "DOCMILL_STORE": tmp_path / "store",
            "DOCMILL_EMBEDDER": "openai:text-embedding-3-small",
            "DOCMILL_RETRY_SECONDS": 0.01,
            "OPENAI_BASE_URL": embedder.url,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        with Site(tmp_path / "documents", embedder) as site:
            yield site
