"""The decisions of a migration, and those of its actions that need no flow."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from docmill.db import dropping, generations, succession
from docmill.db.generations import Design, Generation
from docmill.errors import UsageError
from docmill.names import checked
from docmill.pipeline.design import DEFAULT_DESIGN, wishes_of
from docmill.pipeline.migration.results import GenerationStatus, TenantMigration
from docmill.runtime import Runtime
from docmill.settings import load_settings


def tenants(runtime: Runtime, tenant: str | None) -> list[str]:
    with runtime.database.connection() as connection:
        known = generations.tenants(connection)
    if tenant is None and known:
        return known
    if tenant is None or checked("tenant", tenant) not in known:
        whose = f"Tenant {tenant} has" if tenant else "There is"
        raise UsageError(f"{whose} no index yet. The first ingest takes DOCMILL_EMBEDDER.")
    return [tenant]


def checked_wishes(runtime: Runtime, wishes: Mapping[str, Any]) -> dict[str, Any]:
    """Only what was asked for counts: the settings still describe the old generation."""
    unset = dict.fromkeys(asdict(DEFAULT_DESIGN))
    return wishes_of(load_settings(**(dict(runtime.settings) | unset | dict(wishes))))


def active(runtime: Runtime, tenant: str) -> Generation:
    with runtime.database.connection() as connection:
        generation = generations.active(connection, tenant)
    assert generation
    return generation


def destination(
    runtime: Runtime, current: Generation, wishes: Mapping[str, Any], rollback: bool
) -> Design | None:
    """With no wishes, that of the migration under way, which a rollback merely gives up."""
    with runtime.database.connection() as connection:
        following = generations.following(connection, current.tenant)
        previous = generations.previous(connection, current.tenant)
    if rollback:
        if following and following.id != (previous and previous.id):
            return current.design
        return previous.design if previous else None
    if not wishes:
        return following.design if following else None
    design = replace(current.design, dimensions=None) if "embedder" in wishes else current.design
    return replace(design, **wishes)


def cancel(runtime: Runtime, tenant: str) -> TenantMigration:
    with runtime.database.transaction() as connection:
        if not (following := generations.following(connection, tenant)):
            return TenantMigration(tenant=tenant)
        succession.abandon(connection, following.tenant_id)
    return TenantMigration(tenant=tenant, outcome="cancelled")


def drop(runtime: Runtime, tenant: str) -> TenantMigration:
    tenant_id = active(runtime, tenant).tenant_id
    with runtime.database.transaction() as connection:
        count = dropping.forget_old(connection, tenant_id)
    with runtime.database.connection() as connection:
        dropping.drop_orphans(connection)
    return TenantMigration(tenant=tenant, outcome="dropped" if count else "unchanged")


def describe(runtime: Runtime, result: TenantMigration) -> TenantMigration:
    """Adds the tenant's generations as they are now."""
    with runtime.database.connection() as connection:
        states = {
            generation.id: state
            for state, generation in (
                ("previous", generations.previous(connection, result.tenant)),
                ("next", generations.following(connection, result.tenant)),
                ("active", generations.active(connection, result.tenant)),
            )
            if generation
        }
        held = generations.of_tenant(connection, result.tenant)
        result.running = succession.is_running(connection, held[0].tenant_id)
        result.generations = [
            GenerationStatus.model_validate(
                asdict(generation.design)
                | {
                    "id": generation.id,
                    "state": states.get(generation.id, "old"),
                    "dimensions": generation.dimensions,
                    "lacking": succession.count_lacking(connection, generation),
                }
            )
            for generation in held
        ]
    return result
