"""The retry command."""

from typing import Annotated

import typer
from typer import Argument

from docmill.api import DEFAULT_TENANT, Docmill
from docmill.cli import NOTHING_DONE
from docmill.cli.options import SOME_FAILED, Json, Tenant, print_json
from docmill.cli.terminal import progress_bar, say, tell


def retry(
    documents: Annotated[
        list[str] | None, Argument(help="Failed documents. By default, every dead letter.")
    ] = None,
    tenant: Tenant = DEFAULT_TENANT,
    as_json: Json = False,
) -> None:
    """Run dead letters, or the failed documents named, again."""
    with Docmill() as mill, progress_bar() as on_progress:
        report = mill.retry(*documents or (), tenant=tenant, on_progress=on_progress)
    if as_json:
        print_json(report)
    elif report.seen:
        say(f"{report.seen:,} retried: {report.indexed:,} indexed, {report.failed:,} failed.")
    else:
        say(f"Tenant {tenant} has no dead letters.")
    for problem in report.failures:
        tell(f"Failed: {problem.document}: {problem.cause}")
    if report.paused:
        tell(f"Paused: {report.paused}")
        raise typer.Exit(NOTHING_DONE)
    if report.failures:
        raise typer.Exit(SOME_FAILED)
