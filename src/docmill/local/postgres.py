"""The embedded Postgres, started on first need."""

import hashlib
import logging
import os
import re
import signal
import socket
import stat
import struct
import time
from contextlib import suppress
from pathlib import Path

from docmill.errors import Refused
from docmill.local import cluster
from docmill.local.cluster import DATABASE, PORT, SOCKET_NAME, SUPERUSER
from docmill.local.daemon import Daemon
from docmill.local.home import locked, read

log = logging.getLogger("docmill")

# Short enough for a socket's address on macOS, and with nothing that a driver would split at.
PLAIN_SHORT_PATH = re.compile(r"[\w./-]{1,85}", re.ASCII)
ORPHAN_SECONDS = 60
PROTOCOL_3 = 3 << 16
CANNOT_CONNECT_NOW = b"C57P03\0"


def daemon(home: Path) -> Daemon:
    # SIGINT is the "fast" shutdown, which does not wait for clients to leave.
    return Daemon(home, "postgres", signal.SIGINT)


def ensure(home: Path) -> str:
    """A superuser's libpq connection string for the database, which is started if need be."""
    server = daemon(home)
    if not running(home):
        with locked(home, server.name) as lock:
            _start(server, lock)
    server.trim_log()
    # The empty hostaddr keeps a PGHOSTADDR variable from sending us elsewhere.
    return (
        f"host={socket_folder(home)} hostaddr='' port={PORT} dbname={DATABASE} user={SUPERUSER} "
        f"password={cluster.password(home)} sslmode=disable gssencmode=disable "
        "channel_binding=disable"
    )


def running(home: Path) -> bool:
    return daemon(home).alive() and _answers(socket_folder(home))


def socket_folder(home: Path) -> Path:
    """The same at every start, so that clients reconnect after a restart."""
    inside = home / "postgres" / "socket"
    if PLAIN_SHORT_PATH.fullmatch(str(inside)):
        return inside
    # The password makes the name one that other users cannot take in advance.
    seed = os.fsencode(f"{home}{read(cluster.password_file(home))}")
    return Path("/tmp") / f"docmill-{hashlib.sha256(seed).hexdigest()[:20]}"


def stop(home: Path) -> bool:
    server = daemon(home)
    with locked(home, server.name):
        stopped = server.stop()
        with suppress(OSError):
            socket_folder(home).rmdir()
    return stopped


def _start(server: Daemon, lock: int) -> None:
    cluster.password(server.home)
    folder = socket_folder(server.home)
    if server.alive():
        # Either it is still starting or recovering, or a cleaner of /tmp took its socket.
        if (folder / SOCKET_NAME).exists() and server.becomes_ready(lambda: _answers(folder)):
            return
        server.stop()
    folder.mkdir(mode=0o700, exist_ok=True)
    if not _private(folder):
        raise Refused(f"{folder} is not a private folder of yours. Remove it, and run again.")
    command = cluster.prepare(server, lock, folder)
    data = cluster.data_folder(server.home)
    log.info("Starting Postgres...")
    deadline = time.monotonic() + ORPHAN_SECONDS
    while True:
        server.run(command, cluster.ENVIRONMENT, cwd=data, user=cluster.server_user(), detach=True)
        if server.becomes_ready(lambda: _answers(folder)):
            return
        # A killed server's backends finish their statements before they let go of its memory.
        if "is still in use" not in server.last_words() or time.monotonic() > deadline:
            raise server.failure("did not start")
        time.sleep(0.25)


def _private(folder: Path) -> bool:
    status = folder.lstat()
    is_ours = stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()
    return is_ours and not status.st_mode & 0o077


def _answers(folder: Path) -> bool:
    """Whether a login would be heard now. This is pg_isready's test, without its process."""
    hello = f"user\0{SUPERUSER}\0database\0{DATABASE}\0\0".encode()
    try:
        if not _private(folder):
            return False
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(5)
            connection.connect(str(folder / SOCKET_NAME))
            connection.sendall(struct.pack("!ii", len(hello) + 8, PROTOCOL_3) + hello)
            reply = connection.recv(1024)
    except OSError:
        return False
    return bool(reply) and CANNOT_CONNECT_NOW not in reply
