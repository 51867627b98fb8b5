"""The `migrate` command."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from docmill.api import Docmill
from docmill.cli import NOTHING_DONE, program
from docmill.cli.options import SOME_FAILED, Json, print_json
from docmill.cli.terminal import progress_bar, say
from docmill.embed import canonical_name
from docmill.errors import UsageError
from docmill.pipeline.migration.results import MigrationAction, TenantMigration
from docmill.settings import Chunking


def migrate(
    to: Annotated[str | None, Option(help="The new embedder, such as openai:NAME.")] = None,
    dimensions: Annotated[int | None, Option(help="For a model that can shorten vectors.")] = None,
    chunking: Annotated[Chunking | None, Option(help="The new chunking method.")] = None,
    block_tokens: Annotated[int | None, Option(help="The new size of a block.")] = None,
    tenant: Annotated[str | None, Option(help="Only this tenant, not each in turn.")] = None,
    questions: Annotated[
        Path | None, Option(help="Cut over only if this question set scores no worse.")
    ] = None,
    background: Annotated[bool, Option("--background", help="Start it, and return.")] = False,
    rollback: Annotated[bool, Option("--rollback", help="Go back one generation.")] = False,
    drop_old: Annotated[bool, Option("--drop-old", help="Delete unused generations.")] = False,
    cancel: Annotated[bool, Option("--cancel", help="Give up the migration under way.")] = False,
    status: Annotated[bool, Option("--status", help="List the generations.")] = False,
    as_json: Json = False,
) -> None:
    """Change the embedder or the chunking, while search and ingest go on. Alone, it resumes."""
    flags: dict[MigrationAction, bool] = {
        "rollback": rollback,
        "drop": drop_old,
        "cancel": cancel,
        "status": status,
    }
    action, *others = [action for action, given in flags.items() if given] or ["run"]
    if others:
        raise UsageError("Give only one of --rollback, --drop-old, --cancel and --status.")
    with Docmill() as mill, progress_bar() as on_progress:
        if background:
            _refuse_slips(mill, to, tenant, questions)
            return _detach(mill.settings.home, as_json)
        report = mill.migrate(
            to,
            dimensions=dimensions,
            chunking=chunking,
            block_tokens=block_tokens,
            tenant=tenant,
            questions=questions,
            action=action,
            on_progress=on_progress,
        )
    if as_json:
        print_json(report)
    else:
        for result in report.tenants:
            _show(result)
    if report.held_back:
        paused = any(result.outcome == "paused" for result in report.held_back)
        raise typer.Exit(NOTHING_DONE if paused else SOME_FAILED)
    return None


def _refuse_slips(
    mill: Docmill, to: str | None, tenant: str | None, questions: Path | None
) -> None:
    """Tells at once what a process in the background would only write to its log."""
    from docmill.evaluate.questions import read_questions

    if to:
        canonical_name(to)
    if questions:
        read_questions(questions)
    mill.migrate(tenant=tenant, action="status")


def _detach(home: Path, as_json: bool) -> None:
    from docmill.local.home import prepare

    prepare(home)
    log = home / "migrate.log"
    arguments = [argument for argument in sys.argv[1:] if argument != "--background"]
    with log.open("ab") as output:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "docmill", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    if as_json:
        return typer.echo(json.dumps({"pid": process.pid, "log": str(log)}))
    return say(f"Process {process.pid} logs to {log}. Follow it with: {program()} migrate --status")


def _show(result: TenantMigration) -> None:
    outcome = "running" if result.running and not result.detail else result.outcome
    say(f"{result.tenant}: {outcome.replace('_', ' ')}. {result.detail or ''}".rstrip())
    if result.indexed:
        say(f"  {result.indexed:,} documents indexed, {result.embedded:,} blocks embedded")
    if (before := result.before) and (after := result.after):
        hits = f"hit@8 {before.hit_rate:.3f} -> {after.hit_rate:.3f}"
        say(f"  {hits}, MRR {before.mrr:.3f} -> {after.mrr:.3f}")
    for problem in result.failures:
        say(f"  Failed: {problem.document}: {problem.cause}")
    for each in result.generations:
        parts = [each.embedder, f"{each.dimensions or 'unknown'} dimensions", each.chunking]
        parts += [f"{each.block_tokens} tokens"]
        parts += [f"lacks {each.lacking:,} documents"] if each.lacking else []
        say(f"  {each.state:<9}{', '.join(parts)}")
