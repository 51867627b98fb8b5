"""Prefect's global limits on a remote embedder, shared by every process that uses the server."""

from collections.abc import Iterator
from contextlib import contextmanager

from prefect.client.orchestration import get_client
from prefect.concurrency.sync import concurrency, rate_limit

from docmill.embed.sending import Gate
from docmill.settings import Settings

# The shortest lease that Prefect grants, and so the longest that a killed run keeps a slot.
LEASE_SECONDS = 60


def embedding_gate(embedder: str, settings: Settings) -> Gate:
    slots, rate = f"docmill-requests-{_slug(embedder)}", f"docmill-rate-{_slug(embedder)}"
    a_second = settings.embed_requests_per_minute / 60
    with get_client(sync_client=True) as client:
        client.upsert_global_concurrency_limit_by_name(slots, settings.embed_concurrency)
        client.upsert_global_concurrency_limit_by_name(rate, max(1, int(a_second)), a_second)

    @contextmanager
    def gate() -> Iterator[None]:
        # Without `strict`, a limit that someone has deleted lets everything through.
        with concurrency(slots, strict=True, lease_duration=LEASE_SECONDS):
            rate_limit(rate, strict=True)
            yield

    return gate


def _slug(name: str) -> str:
    return "".join(character if character.isalnum() else "-" for character in name)
