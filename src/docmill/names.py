"""Checks on the names that callers give."""

from collections.abc import Iterable

from docmill.errors import UsageError

LONGEST_NAME = 200


def checked(kind: str, name: str) -> str:
    if not name.strip() or len(name) > LONGEST_NAME or not name.isprintable():
        raise UsageError(f"A {kind} needs a name of 1 to {LONGEST_NAME} printable characters.")
    return name


def checked_roles(roles: Iterable[str]) -> list[str]:
    # One string would otherwise be taken as a role for each of its letters.
    return [checked("role", role) for role in ([roles] if isinstance(roles, str) else roles)]
