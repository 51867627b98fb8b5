"""Whose turn it is, among the tenants that have work due."""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from docmill.events.crew import Backoff

MOST_RUNS = 4
# The second lets a memo pass a long scan. More would shut the other tenants out.
MOST_RUNS_A_TENANT = 2
# A run takes a moment to claim its work, which until then still looks due.
CLAIM_SECONDS = 0.25


class Rota:
    def __init__(self, retry_seconds: float) -> None:
        self.running: list[str] = []
        self.backoffs: dict[str, Backoff] = defaultdict(partial(Backoff, retry_seconds))
        self._last_turn: dict[str, float] = {}

    def admit(self, due: Iterable[str], now: float) -> tuple[list[str], float | None]:
        """Those who start now, longest unserved first, and when another could."""
        admitted, later = [], []
        for tenant in sorted(due, key=lambda tenant: self._last_turn.get(tenant, 0)):
            runs = self.running.count(tenant)
            if runs >= MOST_RUNS_A_TENANT or len(self.running) >= MOST_RUNS:
                continue
            claimed = self._last_turn[tenant] + CLAIM_SECONDS if runs else 0
            if (start := max(claimed, self.backoffs[tenant].until)) > now:
                later.append(start)
                continue
            self._last_turn[tenant] = now
            self.running.append(tenant)
            admitted.append(tenant)
        return admitted, min(later, default=None)
