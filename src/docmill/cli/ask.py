"""The `ask` command."""

from typing import Annotated

import typer
from typer import Argument, Option

from docmill.api import DEFAULT_TENANT, Docmill
from docmill.cli.options import CallerRoles, Json, Tenant, print_json
from docmill.cli.terminal import plain, say, tell


def ask(
    question: Annotated[str, Argument(help="The question.")],
    tenant: Tenant = DEFAULT_TENANT,
    roles: CallerRoles = None,
    documents: Annotated[
        list[str] | None, Option("--document", help="Only this document: its name, URI or id.")
    ] = None,
    path: Annotated[str | None, Option(help="Only this folder, or this pattern with *.")] = None,
    as_json: Json = False,
) -> None:
    """Answer a question, citing document and page."""
    with Docmill() as mill:
        answer = mill.ask(
            question,
            tenant=tenant,
            roles=roles or (),
            documents=documents or (),
            path=path,
            on_text=lambda text: None if as_json else typer.echo(plain(text), nl=False),
        )
    if as_json:
        print_json(answer)
    else:
        say("\n" if answer.citations else "")
        for citation in answer.citations:
            say(f"[{citation.number}] {citation.label}")
    for warning in answer.warnings:
        tell(warning)
