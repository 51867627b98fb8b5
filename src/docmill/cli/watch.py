"""The `watch` command."""

import signal
import threading
from typing import Annotated

import typer
from typer import Argument, Option

from docmill.api import DEFAULT_TENANT, Docmill
from docmill.cli.options import SOME_FAILED, Json, Tenant, print_json
from docmill.cli.terminal import say

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM


def watch(
    sources: Annotated[
        list[str] | None,
        Argument(help="Folders, files and bucket prefixes. Default: the `sources` setting."),
    ] = None,
    queues: Annotated[
        list[str] | None, Option("--queue", help="The URL of an SQS or RabbitMQ queue to consume.")
    ] = None,
    tenant: Tenant = DEFAULT_TENANT,
    roles: Annotated[list[str] | None, Option("--role", help="Who may read these sources.")] = None,
    drain: Annotated[bool, Option("--drain", help="Empty the backlog, then exit.")] = False,
    as_json: Json = False,
) -> None:
    """Keep sources indexed as they change."""
    stop = threading.Event()

    def stop_soon(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        # From a thread, as the interrupted code may hold the event's lock.
        threading.Thread(target=stop.set).start()

    for number in STOP_SIGNALS:
        signal.signal(number, stop_soon)
    with Docmill() as mill:
        report = mill.watch(
            *sources or (),
            queues=queues or (),
            tenant=tenant,
            roles=roles or None,
            drain=drain,
            stop=stop,
        )
    if as_json:
        print_json(report)
    else:
        refused = f" {report.refused:,} messages refused." if report.refused else ""
        say(f"{report.indexed:,} indexed, {report.failed:,} failed.{refused}")
    if drain and (report.failed or report.refused):
        raise typer.Exit(SOME_FAILED)
