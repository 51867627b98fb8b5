"""Noticing new, changed and removed objects in one source."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import watchfiles

from docmill.errors import Outage
from docmill.pipeline import intake
from docmill.runtime import Runtime
from docmill.settings import SourceSettings
from docmill.storage.folder import path_of
from docmill.storage.objects import holds, is_visible

log = logging.getLogger("docmill")

TICK_MS = 25
# A file is left alone for as long as it has been changing, within these bounds. So one that is
# written at once is prompt, and a slow copy may stall.
SHORTEST_QUIET, LONGEST_QUIET = 0.1, 2.0
SECONDS_BETWEEN_LISTINGS = 0.5


class _Spell(NamedTuple):
    first: float
    last: float


class Settling:
    """Paths that have changed, until they have been quiet for long enough."""

    def __init__(self) -> None:
        self._spells: dict[Path, _Spell] = {}

    def settled(self, changed: Iterable[Path], now: float) -> list[Path]:
        for path in changed:
            self._spells[path] = _Spell(self._spells.get(path, _Spell(now, now)).first, now)
        quiet = [
            path
            for path, (first, last) in self._spells.items()
            if now - last >= min(max(last - first, SHORTEST_QUIET), LONGEST_QUIET)
        ]
        for path in quiet:
            del self._spells[path]
        return quiet


class Sensor:
    def __init__(
        self,
        runtime: Runtime,
        source: SourceSettings,
        sources: Sequence[SourceSettings],
        on_due: Callable[[Iterable[str]], None],
        stopping: threading.Event,
    ) -> None:
        self._runtime, self._source, self._sources = runtime, source, sources
        self._on_due, self._stopping = on_due, stopping
        self._stale = threading.Event()
        self._said: set[str] = set()

    def list_once(self) -> None:
        plans = intake.sync(self._runtime, self._source)
        self._on_due([tenant for tenant, plan in plans.items() if plan.due])
        reports = [plan.report for plan in plans.values()]
        doubts = {f"{p.document} was not listed. {p.cause}" for r in reports for p in r.unlisted}
        if any(report.withheld for report in reports):
            doubts.add(f"{self._source.uri} looks empty or incomplete, so its documents are kept.")
        for doubt in sorted(doubts - self._said):
            log.warning("%s", doubt)
        self._said = doubts

    def keep_listing(self) -> None:
        while not self._stopping.is_set():
            self._stale.clear()
            self.list_once()
            poll_seconds = self._runtime.settings.poll_seconds
            next_listing = time.monotonic() + poll_seconds
            while not self._stopping.wait(min(poll_seconds, SECONDS_BETWEEN_LISTINGS)):
                if self._stale.is_set() or time.monotonic() >= next_listing:
                    break

    def follow_files(self) -> None:
        root, is_folder = path_of(self._source.uri), self._source.uri.endswith("/")
        try:
            while not self._stopping.is_set():
                # An editor replaces a file, which would end a watch on the file itself.
                self._follow(root, root if is_folder else root.parent)
        except OSError as error:
            raise Outage(f"Only listings will notice changes: {error}") from None

    def _follow(self, root: Path, folder: Path) -> None:
        """Returns when another folder has taken this one's place."""
        settling, watched = Settling(), folder.stat()
        batches = watchfiles.watch(
            folder,
            watch_filter=lambda _, path: self._concerns(root, Path(path)),
            recursive=root == folder,
            debounce=2 * TICK_MS,
            step=TICK_MS,
            rust_timeout=TICK_MS,
            yield_on_timeout=True,
            stop_event=self._stopping,
            ignore_permission_denied=True,
        )
        for number, changes in enumerate(batches):
            if number == 0:
                self._stale.set()  # for what happened before the watch was in place
            changed = {Path(path) for _, path in changes}
            if quiet := settling.settled(changed, time.monotonic()):
                # A directory that came or went is among them, and looking at it lists it.
                self._on_due(intake.look(self._runtime, self._sources, map(Path.as_uri, quiet)))
            replaced = (watchfiles.Change.deleted, str(folder)) in changes
            if replaced or not os.path.samestat(watched, folder.stat()):
                return

    def _concerns(self, root: Path, path: Path) -> bool:
        source, uri = self._source.uri, path.as_uri()
        return path == root or (
            holds(source, uri) and is_visible(source, uri, self._runtime.own_places)
        )
