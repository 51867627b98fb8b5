"""What a watch did."""

import threading

from docmill.results import Result

_counting = threading.Lock()


class WatchReport(Result):
    indexed: int = 0
    failed: int = 0
    parsed: int = 0
    embedded: int = 0
    acknowledged: int = 0
    """Queue messages that the ledger has."""
    refused: int = 0

    def count(self, **increments: int) -> None:
        with _counting:
            for name, increment in increments.items():
                setattr(self, name, getattr(self, name) + increment)
