"""Running the service on a port."""

import socket

import uvicorn

from docmill.db import keys
from docmill.errors import UsageError
from docmill.pipeline.intake import DEFAULT_TENANT
from docmill.runtime import Runtime
from docmill.server.app import create_app

# An event stream may stay open for ever.
SHUTDOWN_SECONDS = 3


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2_048)
    except OSError as error:
        advice = "Give another --port or --host; --port 0 takes any free port."
        raise UsageError(f"Cannot listen on {host}:{port}: {error.strerror}. {advice}") from None
    # Accepted sockets inherit it. Without it, each answer would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def first_key(runtime: Runtime) -> str | None:
    """Made only where there has never been one."""
    with runtime.database.connection() as connection:
        if keys.every(connection):
            return None
        return keys.create(connection, DEFAULT_TENANT, write=True)[0]


def http_server(runtime: Runtime) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(runtime),
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_keep_alive=75,  # longer than clients' own, or a request may meet a closing socket
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)
