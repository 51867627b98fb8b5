"""The `keys` commands."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import typer
from typer import Argument, Option

from docmill.api import DEFAULT_TENANT
from docmill.cli.options import CallerRoles, Json, Tenant, print_json
from docmill.cli.terminal import say, tell
from docmill.db import keys as table
from docmill.db.connection import Connection
from docmill.runtime import Runtime
from docmill.settings import load_settings

keys = typer.Typer(help="Make, list and revoke the keys of the HTTP API.", no_args_is_help=True)


@keys.command()
def create(
    tenant: Tenant = DEFAULT_TENANT,
    roles: CallerRoles = None,
    write: Annotated[bool, Option("--write", help="It may upload, change and delete.")] = False,
    as_json: Json = False,
) -> None:
    """Make a key. It is shown only once."""
    with _connection() as connection:
        secret, key = table.create(connection, tenant, roles or (), write)
    say(json.dumps({"key": secret} | key.model_dump(mode="json")) if as_json else secret)
    if not as_json:
        tell(f"It is shown only once. {_described(key)}")


@keys.command("list")
def list_keys(as_json: Json = False) -> None:
    """Every key's id and rights."""
    with _connection() as connection:
        found = table.every(connection)
    if as_json:
        say(json.dumps({"keys": [key.model_dump(mode="json") for key in found]}))
    else:
        say("\n".join(map(_described, found)) or "There are no keys.")


@keys.command()
def revoke(
    key: Annotated[str, Argument(help="Its id, or the key itself.")], as_json: Json = False
) -> None:
    """End a key, from its next request on."""
    with _connection() as connection:
        revoked = table.revoke(connection, key)
    return print_json(revoked) if as_json else say(_described(revoked))


@contextmanager
def _connection() -> Iterator[Connection]:
    with closing(Runtime(load_settings())) as runtime, runtime.database.connection() as connection:
        yield connection


def _described(key: table.Key) -> str:
    rights = "revoked" if key.revoked_at else "reads and writes" if key.write else "reads"
    roles = ", ".join(key.roles) or "none"
    return f"{key.id}  {key.created_at:%Y-%m-%d}  tenant {key.tenant}  roles {roles}  {rights}"
