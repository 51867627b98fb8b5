"""Which generation an ingest writes to: the settings' wishes, held against the index."""

from dataclasses import asdict, replace
from typing import Any
from weakref import WeakKeyDictionary

from docmill.db import generations
from docmill.db.connection import Connection
from docmill.db.generations import Design, Generation
from docmill.embed import DEFAULT_EMBEDDER, canonical_name
from docmill.errors import UsageError
from docmill.extract import DEFAULT_BLOCK_TOKENS, DEFAULT_CHUNKING
from docmill.runtime import Runtime
from docmill.settings import Settings

DEFAULT_DESIGN = Design(DEFAULT_EMBEDDER, None, DEFAULT_CHUNKING, DEFAULT_BLOCK_TOKENS)

_agreed: WeakKeyDictionary[Runtime, set[str]] = WeakKeyDictionary()


def generation_for(connection: Connection, tenant: str, runtime: Runtime) -> Generation:
    """A running process whose settings once fitted a tenant follows that tenant's migrations."""
    agreed = _agreed.setdefault(runtime, set())
    generation = generations.active(connection, tenant) if tenant in agreed else None
    if generation is None or generation.dimensions is None:
        generation = _fitting(connection, tenant, runtime.settings)
    agreed.add(tenant)
    return generation


def _fitting(connection: Connection, tenant: str, settings: Settings) -> Generation:
    """A generation that never got a vector binds nobody: it may be a mistyped model's."""
    wishes = wishes_of(settings)
    generation = generations.active(connection, tenant)
    if generation is None or generation.dimensions is None:
        design = replace(DEFAULT_DESIGN, **wishes)
        if generation is None or generation.design != design:
            return generations.start(connection, tenant, design)
        return generation
    held = asdict(generation.design) | {"dimensions": generation.dimensions}
    for name, wish in wishes.items():
        if wish != held[name]:
            raise UsageError(
                f"The index of tenant {tenant} was built with {name} {held[name]}, but the "
                f"settings ask for {wish}. Unset DOCMILL_{name.upper()} to go on as before, "
                "or change the index with `docmill migrate`."
            )
    return generation


def wishes_of(settings: Settings) -> dict[str, Any]:
    wishes = {name: getattr(settings, name) for name in asdict(DEFAULT_DESIGN)}
    if settings.embedder:
        wishes["embedder"] = canonical_name(settings.embedder)
    return {name: wish for name, wish in wishes.items() if wish is not None}
