"""Other packages' entry points. Scanning takes tens of ms, so ask only about an unknown name."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

from docmill.errors import Refused

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

PARSERS = "docmill.parsers"
EMBEDDERS = "docmill.embedders"


@cache
def offered(group: str) -> dict[str, EntryPoint]:
    from importlib.metadata import entry_points

    return {point.name.lower(): point for point in entry_points(group=group)}


def load(group: str, name: str) -> Any:
    point = offered(group)[name]
    try:
        return point.load()
    except Exception as error:
        raise Refused(f"The plug-in {point.value} cannot be loaded: {error!r}") from None
