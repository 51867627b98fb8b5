"""The commands and their options."""

import json
import shlex
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from docmill.api import DEFAULT_TENANT, Docmill
from docmill.cli import NOTHING_DONE, views
from docmill.cli.ask import ask
from docmill.cli.deploy import deploy
from docmill.cli.evaluate import evaluate
from docmill.cli.keys import keys
from docmill.cli.mcp import mcp
from docmill.cli.migrate import migrate
from docmill.cli.options import SOME_FAILED, CallerRoles, Json, Tenant, print_json
from docmill.cli.retry import retry
from docmill.cli.serve import serve
from docmill.cli.terminal import progress_bar, say, tell
from docmill.cli.watch import watch
from docmill.errors import UsageError
from docmill.local import prefect_server
from docmill.search.request import Mode

app = typer.Typer(
    help="Keeps documents searchable and citable in Postgres.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command()
def ingest(
    sources: Annotated[
        list[str] | None,
        Argument(help="Files, folders, s3:// and az:// prefixes. By default, those configured."),
    ] = None,
    tenant: Tenant = DEFAULT_TENANT,
    roles: Annotated[
        list[str] | None,
        Option("--role", help="Who may read these sources. It is remembered for later runs."),
    ] = None,
    public: Annotated[
        bool, Option("--public", help="Drop the sources' roles: the whole tenant may read them.")
    ] = False,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Remove documents even if their folder is empty.")
    ] = False,
    restore: Annotated[
        bool, Option("--restore", help="Bring back documents that `rm` removed.")
    ] = False,
    refresh: Annotated[
        bool, Option("--refresh", help="Redo outdated versions and dead letters.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Mirror files, folders and buckets into the index."""
    if public and roles:
        raise UsageError("Give --public or --role, not both.")
    started = time.monotonic()
    with Docmill() as mill, progress_bar() as on_progress:
        report = mill.ingest(
            *sources or (),
            tenant=tenant,
            roles=[] if public else roles or None,
            allow_empty=allow_empty,
            restore=restore,
            refresh=refresh,
            on_progress=on_progress,
        )
    if as_json:
        print_json(report)
        for problem in report.failures + report.unlisted:
            tell(f"Failed: {problem.document}: {problem.cause}")
        if report.paused:
            tell(f"Paused: {report.paused}")
    else:
        options = [] if tenant == DEFAULT_TENANT else ["--tenant", tenant]
        options += ["--role", roles[0]] if roles else []
        views.ingest_report(report, time.monotonic() - started, f" {shlex.join(options)}".rstrip())
    if report.paused:
        raise typer.Exit(NOTHING_DONE)
    if report.failures or report.unlisted:
        raise typer.Exit(SOME_FAILED)


@app.command()
def search(
    query: Annotated[str, Argument(help="The question, or - for one a line on standard input.")],
    k: Annotated[int, Option("-k", help="How many hits.")] = 8,
    tenant: Tenant = DEFAULT_TENANT,
    roles: CallerRoles = None,
    mode: Annotated[Mode, Option(help="Which lists are used.")] = "hybrid",
    documents: Annotated[
        list[str] | None, Option("--document", help="Only this document: its name, URI or id.")
    ] = None,
    path: Annotated[str | None, Option(help="Only this folder, or this pattern with *.")] = None,
    types: Annotated[list[str] | None, Option("--type", help="Only this type of block.")] = None,
    neighbours: Annotated[int, Option(help="Blocks to add on each side of a hit.")] = 0,
    ef_search: Annotated[int | None, Option(help="How widely HNSW looks.")] = None,
    as_json: Json = False,
) -> None:
    """Find the blocks that best answer a question."""
    with Docmill() as mill:
        for line in (line.strip() for line in sys.stdin) if query == "-" else [query]:
            result = mill.search(
                line,
                k,
                tenant=tenant,
                roles=roles or (),
                mode=mode,
                documents=documents or (),
                path=path,
                types=types or (),
                neighbours=neighbours,
                ef_search=ef_search,
            )
            if result.warning:
                tell(result.warning)
            if as_json:
                print_json(result)
            else:
                views.search_result(result)


@app.command()
def parse(
    paths: Annotated[list[Path], Argument(help="Files and folders.")],
    form: Annotated[Literal["markdown", "text", "json"], Option("--format")] = "markdown",
    out: Annotated[Path | None, Option(help="Write a file for each into this folder.")] = None,
    furniture: Annotated[
        bool, Option("--furniture", help="Keep running headers, footers and page numbers.")
    ] = False,
) -> None:
    """Read files and print them, with no database or Prefect."""
    from docmill.cli.parsing import parse_files

    progress = parse_files(Docmill(), paths, form, out, furniture)
    if out:
        tell(f"{progress.indexed:,} written to {out}, {progress.failed:,} failed.")
    if progress.failed:
        raise typer.Exit(SOME_FAILED)


@app.command()
def status(tenant: Tenant = DEFAULT_TENANT, as_json: Json = False) -> None:
    """Documents by state, with their checks, failures and flags."""
    with Docmill() as mill:
        result = mill.status(tenant=tenant)
    if as_json:
        return print_json(result)
    embedded = None if mill.settings.prefect_api_url else prefect_server.running(mill.settings.home)
    return views.status(result, embedded.auth if embedded else None)


@app.command()
def show(
    document: Annotated[str, Argument(help="Its name, path, URI or id.")],
    tenant: Tenant = DEFAULT_TENANT,
    roles: CallerRoles = None,
    as_json: Json = False,
) -> None:
    """One document's history and blocks."""
    with Docmill() as mill:
        detail = mill.show(document, tenant=tenant, roles=roles or ())
    return print_json(detail) if as_json else views.document_detail(detail)


@app.command()
def rm(
    documents: Annotated[
        list[str] | None, Argument(help="Their names, paths, URIs or ids.")
    ] = None,
    tenant: Annotated[str | None, Option(help="Whose documents these are.")] = None,
    purge: Annotated[
        bool, Option("--purge", help="Also erase them from the database, the store and the caches.")
    ] = False,
    everything: Annotated[
        bool, Option("--all", help="With --purge and --tenant: all the tenant's documents.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Take documents out of search. Their files stay, and later ingests pass over them."""
    if not (purge and tenant if everything else documents):
        raise UsageError("Name the documents, or erase a tenant with --purge --all --tenant NAME.")
    given, tenant = documents or (), DEFAULT_TENANT if tenant is None else tenant
    with Docmill() as mill:
        if purge:
            names = mill.purge(*given, tenant=tenant, everything=everything)
        else:
            names = [document.document for document in mill.rm(*given, tenant=tenant)]
    _print_names("removed", names, as_json)


@app.command()
def doctor(as_json: Json = False) -> None:
    """Try the home, the store, Postgres, Prefect and the embedder."""
    with Docmill() as mill:
        findings = mill.doctor()
    if as_json:
        typer.echo(json.dumps({"findings": [finding.model_dump() for finding in findings]}))
    else:
        for finding in findings:
            say(f"{'ok  ' if finding.ok else 'FAIL'} {finding.subject:<9} {finding.detail}")
    if not all(finding.ok for finding in findings):
        raise typer.Exit(NOTHING_DONE)


@app.command()
def down(as_json: Json = False) -> None:
    """Stop the embedded Postgres and Prefect. Nothing is lost."""
    _print_names("stopped", Docmill().down(), as_json)


def _print_names(verb: str, names: Sequence[str], as_json: bool) -> None:
    say(
        json.dumps({verb: names}) if as_json else f"{verb.title()} {', '.join(names) or 'nothing'}."
    )


for _command in ask, migrate, watch, retry, deploy, serve, mcp:
    app.command()(_command)
app.command("eval")(evaluate)
app.add_typer(keys, name="keys")
