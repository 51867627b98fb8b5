"""docmill keeps documents searchable and citable in Postgres."""

from importlib import import_module
from typing import TYPE_CHECKING

from docmill import privacy
from docmill.errors import DocmillError

if TYPE_CHECKING:
    from docmill.api import Docmill
    from docmill.settings import Settings

__all__ = ["Docmill", "DocmillError", "Settings"]

privacy.switch_off_telemetry()


def __getattr__(name: str) -> object:
    # Worker processes import this package too, and need neither.
    if module := {"Docmill": "api", "Settings": "settings"}.get(name):
        return getattr(import_module(f"docmill.{module}"), name)
    raise AttributeError(f"module 'docmill' has no attribute {name!r}")
