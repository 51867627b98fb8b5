import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from tests.support.object_stores import bucket, minio  # noqa: F401
from tests.support.queues import rabbitmq, sqs  # noqa: F401


@pytest.fixture
def watching(site):
    """A watch in the background, whose report is there once the block has ended."""

    @contextmanager
    def watch(*sources, **options):
        stop = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            report = thread.submit(site.mill.watch, *sources, stop=stop, **options)
            try:
                yield report
            finally:
                stop.set()
                report.result()

    return watch
