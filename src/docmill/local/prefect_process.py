"""The Prefect server's own process. It runs in its folder, with its settings in the environment."""

import asyncio
import gc
import os
import socket
import time
import zlib
from pathlib import Path

import uvicorn

from docmill.local.home import read, write
from docmill.local.prefect_server import HOST, PORT_FILE, READY_FILE

# Below the ports that systems hand to outgoing connections.
PORTS = range(20_000, 30_000)
QUIET_SECONDS = 0.5
QUIET_CPU_SHARE = 0.06
DRAIN_SECONDS = 20


class Server(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()
        gc.enable()
        if self.started:
            write(Path(PORT_FILE), str(self.config.port))
            Path(READY_FILE).touch()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        Path(READY_FILE).unlink(missing_ok=True)
        await _finish_recording()
        await super().shutdown(sockets)


async def _finish_recording() -> None:
    """Task runs arrive as events, through queues that Prefect drops when it stops.

    It has no call to drain them, so wait until this process has run out of work.
    """
    for _ in range(int(DRAIN_SECONDS / QUIET_SECONDS)):
        before = time.process_time()
        await asyncio.sleep(QUIET_SECONDS)
        if time.process_time() - before < QUIET_SECONDS * QUIET_CPU_SHARE:
            return


def _listen() -> socket.socket:
    """On the last port used, else one that follows from the home's path, else any."""
    usual = read(Path(PORT_FILE)) or PORTS[zlib.crc32(bytes(Path.cwd())) % len(PORTS)]
    # Naming the protocol makes asyncio set TCP_NODELAY; without it each reply waits 40 ms.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((HOST, int(usual)))
    except OSError:
        listener.bind((HOST, 0))
    listener.listen()
    return listener


def main() -> None:
    gc.disable()  # start-up makes a great many objects, and keeps nearly all
    listener = _listen()
    port = listener.getsockname()[1]
    os.environ["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] = f"http://{HOST}:{port}"

    from prefect.server.api.server import create_app

    config = uvicorn.Config(
        create_app(final=True),
        port=port,
        log_level="warning",
        access_log=False,
        # Longer than clients keep a connection, so that none is closed as it is being reused.
        timeout_keep_alive=60,
        timeout_graceful_shutdown=2,
    )
    Server(config).run([listener])


if __name__ == "__main__":
    main()
