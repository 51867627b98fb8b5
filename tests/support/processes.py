"""Servers that a test starts on loopback."""

import os
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager

from tests.support.site import eventually


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


@contextmanager
def serving(command, port, log, env=None):
    """Runs in the log's folder, and yields its URL once it listens."""

    def listening():
        assert process.poll() is None, log.read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with log.open("w") as output:
        options = {"env": env, "cwd": log.parent, "stdout": output, "stderr": output}
        process = subprocess.Popen(list(map(str, command)), start_new_session=True, **options)
    try:
        eventually(listening)
        yield f"http://127.0.0.1:{port}"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
