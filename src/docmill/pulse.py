"""Lets a long parse show that it is moving, so that only a stalled one is killed."""

from collections.abc import Callable

listeners: list[Callable[[], None]] = []


def beat() -> None:
    """Call after each slow step that ends, such as a page read by OCR, from the main thread."""
    for listener in listeners:
        listener()
