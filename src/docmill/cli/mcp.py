"""The `mcp` command."""

import os
from collections.abc import Sequence
from contextlib import closing
from typing import Annotated

from typer import Option

from docmill.api import DEFAULT_TENANT
from docmill.cli.options import CallerRoles
from docmill.errors import UsageError
from docmill.names import checked, checked_roles
from docmill.runtime import Runtime
from docmill.settings import load_settings


def mcp(
    tenant: Annotated[str | None, Option(help="Whose documents these are.")] = None,
    roles: CallerRoles = None,
) -> None:
    """Offer search, ask and read_section to an MCP client, over standard input and output."""
    from docmill.server.auth import authenticate
    from docmill.server.mcp import create_server

    # An empty key is a wrong one, and never a way to the default tenant.
    key = os.environ.get("DOCMILL_KEY")
    if key is not None and (tenant is not None or roles):
        raise UsageError("DOCMILL_KEY decides the tenant and the roles. Drop --tenant and --role.")
    named = checked("tenant", DEFAULT_TENANT if tenant is None else tenant)
    given = checked_roles(roles or ())

    def identify() -> tuple[str, Sequence[str]]:
        if key is None:
            return named, given
        caller = authenticate(runtime, key)
        return caller.tenant, caller.roles

    with closing(Runtime(load_settings())) as runtime:
        create_server(runtime, identify).run("stdio")
