"""The `serve` command."""

import signal
import sys
import threading
from contextlib import ExitStack, closing, suppress
from typing import Annotated

from typer import Option

from docmill.cli import program
from docmill.cli.terminal import say, tell
from docmill.pipeline import intake
from docmill.runtime import Runtime
from docmill.settings import load_settings


def serve(
    port: Annotated[int, Option(min=0, max=65_535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    no_worker: Annotated[
        bool, Option("--no-worker", help="Leave the indexing to another `serve`.")
    ] = False,
    worker_only: Annotated[bool, Option("--worker-only", hidden=True)] = False,
) -> None:
    """Serve the HTTP API and the web page, and index what comes in."""
    from docmill.server import worker

    if worker_only:
        with closing(Runtime(load_settings(metrics_address=None))) as runtime:
            worker.work(runtime)
        return
    from docmill.observe import metrics
    from docmill.server import querying, running

    with closing(Runtime(load_settings())) as runtime, ExitStack() as stack:
        intake.resolve(runtime, [])  # a wrong source is reported now, and not by each new worker
        listener = running.listen(host, port)
        server, url = running.http_server(runtime), running.url_of(listener)
        if address := runtime.settings.metrics_address:
            stack.callback(metrics.serve(runtime, address))
        if key := running.first_key(runtime):
            say(f"{url}/#key={key}")
            tell("Open that link. It holds a key that reads and writes, and is shown only once.")
        else:
            say(url)
            tell(f"Serving. `{program()} keys create --write` makes a key.")
        command = [sys.executable, "-m", "docmill", "serve", "--worker-only"]
        # uvicorn raises the signal again once it has stopped, which must not skip the clean-up.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        if not no_worker:
            stack.enter_context(worker.supervised(command))
        threading.Thread(target=querying.prewarm, args=[runtime], daemon=True).start()
        with suppress(KeyboardInterrupt):
            server.run([listener])
