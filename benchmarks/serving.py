"""A real `docmill serve` for the service's benchmarks."""

import subprocess
import sys
import time
from contextlib import suppress
from typing import Self

import httpx
import psutil

from docmill import Docmill
from docmill.db import keys
from docmill.runtime import Runtime
from tests.support.processes import free_ports

DOCUMENTS = "/api/v1/documents"
FINISHED = ("PROCESSED", "FAILED")
LONGEST_START = 180


class Server:
    """It takes its settings from the environment, and stops the embedded services at its end."""

    def __init__(self) -> None:
        [self._port] = free_ports(1)
        self.url = f"http://127.0.0.1:{self._port}"
        self._mill = Docmill()
        self._runtime = Runtime(self._mill.settings)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._runtime.close()
        self._mill.down()

    def start(self) -> None:
        command = [sys.executable, "-m", "docmill", "serve", "--port", str(self._port)]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        deadline = time.monotonic() + LONGEST_START
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if httpx.get(f"{self.url}/readyz").is_success:
                    return
            time.sleep(0.5)
        sys.exit("The server did not start.")

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def client(self, tenant: str = "default") -> httpx.Client:
        with self._runtime.database.connection() as connection:
            key, _ = keys.create(connection, tenant, [], write=True)
        headers = {"Authorization": f"Bearer {key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120)

    def megabytes(self) -> tuple[float, float]:
        """Resident in the server, and in its worker with the parsing processes."""
        server, worker = psutil.Process(self.process.pid), 0
        for child in server.children(recursive=True):  # the embedded services are detached
            with suppress(psutil.NoSuchProcess):
                worker += child.memory_info().rss
        return server.memory_info().rss / 1e6, worker / 1e6
