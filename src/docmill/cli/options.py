"""What the commands share."""

import json
from typing import Annotated

import typer
from pydantic import BaseModel
from typer import Option

SOME_FAILED = 1

Json = Annotated[bool, Option("--json", help="Print JSON alone on standard output.")]
Tenant = Annotated[str, Option(help="Whose documents these are.")]
CallerRoles = Annotated[list[str] | None, Option("--role", help="A role that the caller has.")]


def print_json(result: BaseModel) -> None:
    typer.echo(json.dumps(result.model_dump(mode="json")))
