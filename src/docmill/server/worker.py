"""The server's warm worker: a process of its own, so that indexing never holds up a request."""

import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from docmill.db import keys
from docmill.errors import UsageError
from docmill.events.crew import STOP_SECONDS, Backoff
from docmill.flows.session import session
from docmill.pipeline import intake
from docmill.pipeline.survey import open_tenant
from docmill.runtime import Runtime

log = logging.getLogger("docmill")

# Requests come first, but busy clients must not starve the indexing of their own uploads.
NICENESS = 5


@contextmanager
def supervised(command: list[str]) -> Iterator[None]:
    """Keeps a process running. Its input closes when the block ends, or when this process dies."""
    stopping = threading.Event()

    def supervise() -> None:
        backoff = Backoff(1)
        while not stopping.is_set():
            # In its own group, Ctrl-C reaches it only through the server.
            with subprocess.Popen(command, stdin=subprocess.PIPE, process_group=0) as child:
                while child.poll() is None:
                    if stopping.wait(0.2):
                        return
            stopping.wait(backoff.pause("The worker", f"It ended with code {child.returncode}."))

    supervisor = threading.Thread(target=supervise, daemon=True)
    supervisor.start()
    try:
        yield
    finally:
        stopping.set()
        supervisor.join()


def work(runtime: Runtime) -> None:
    """Indexes uploads and the configured sources, until standard input closes."""
    os.nice(NICENESS)
    stop = threading.Event()
    threading.Thread(target=_stop_with_server, args=[stop], daemon=True).start()
    sources = intake.resolve(runtime, [])
    with runtime.database.connection() as connection:
        tenants = {key.tenant for key in keys.every(connection) if key.write and not key.revoked_at}
    for tenant in tenants:
        # An index still without vectors follows the settings, and any other keeps its own design.
        with suppress(UsageError):
            open_tenant(runtime, tenant)
    with session(runtime):
        from docmill.flows.warm import WarmWorker
        from docmill.flows.watch import watch

        with WarmWorker(runtime, [runtime.store.uri], sorted(tenants)) as uploads:
            if sources:
                watch(runtime, sources, runtime.settings.queues, drain=False, stop=stop)
            while not stop.wait(0.1):
                if uploads.warm.is_set():
                    log.info("The worker is ready.")
                    stop.wait()


def _stop_with_server(stop: threading.Event) -> None:
    with suppress(OSError):
        os.read(sys.stdin.fileno(), 1)
    stop.set()
    time.sleep(STOP_SECONDS)
    os._exit(1)  # its leases lapse with its connections
