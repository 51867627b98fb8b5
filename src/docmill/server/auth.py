"""Who is asking. The key alone decides the tenant, the roles and the right to write."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from docmill.db import keys
from docmill.names import checked_roles
from docmill.runtime import Runtime

bearer = HTTPBearer(auto_error=False, description="A key from `docmill keys create`.")


@dataclass(frozen=True)
class Caller:
    tenant: str
    roles: tuple[str, ...]
    write: bool
    key_id: str = ""

    def grant(self, roles: Sequence[str], held: Sequence[str] | None = None) -> list[str]:
        """The roles, if each is the caller's own or is `held` by the document already."""
        if lacking := set(checked_roles(roles)) - {*self.roles, *(held or ())}:
            raise HTTPException(403, f"This key cannot grant the role {min(lacking)}: it lacks it.")
        return sorted(set(roles))


def authenticate(runtime: Runtime, key: str) -> Caller:
    """Asks the database each time, so that a revoked key stops at once."""
    found = None
    if key:
        with runtime.database.connection() as connection:
            found = keys.find(connection, key)
    if not found:
        detail = "Send a valid key as `Authorization: Bearer KEY`. `docmill keys create` makes one."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
    return Caller(found.tenant, tuple(found.roles), found.write, found.id)


async def _runtime(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


RuntimeDep = Annotated[Runtime, Depends(_runtime)]


def _reader(
    request: Request,
    runtime: RuntimeDep,
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
) -> Caller:
    caller = authenticate(runtime, given.credentials if given else "")
    request.app.state.rate_limit.spend(caller.key_id)
    return caller


Reading = Annotated[Caller, Depends(_reader)]


async def _writer(caller: Reading) -> Caller:
    if not caller.write:
        raise HTTPException(403, "This key may only read. Make one with `--write`.")
    return caller


Writing = Annotated[Caller, Depends(_writer)]
