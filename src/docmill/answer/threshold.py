"""How strong the evidence must be, which depends on the embedding model."""

import math

from docmill.db import generations, thresholds
from docmill.embed import DEFAULT_EMBEDDER
from docmill.errors import UsageError
from docmill.runtime import Runtime

# By benchmarks/declining.py.
MEASURED = {DEFAULT_EMBEDDER: 0.70}


def current(runtime: Runtime, tenant: str) -> float | None:
    """The setting, else the tenant's calibration, else the model's measured default, if any."""
    if runtime.settings.answer_threshold is not None:
        return runtime.settings.answer_threshold
    with runtime.database.connection() as connection:
        generation = generations.active(connection, tenant)
        if generation is None:
            return None
        saved = thresholds.load(connection, generation.space_id)
    return MEASURED.get(generation.design.embedder) if saved is None else saved


def save(runtime: Runtime, tenant: str, value: float) -> None:
    """Holds for as long as the tenant searches with its present embedding model."""
    if not math.isfinite(value):
        raise UsageError("A threshold must be a finite number.")
    with runtime.database.transaction() as connection:
        generation = generations.active(connection, tenant)
        if generation is None:
            raise UsageError(f"Tenant {tenant} has no index to calibrate. Ingest first.")
        thresholds.store(connection, generation.space_id, value)
