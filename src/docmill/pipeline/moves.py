"""Where a source has moved to, judged by the new files of a listing.

Without this, renaming a restricted folder would hand its files to the whole tenant.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property

from docmill.db.ledger import Known
from docmill.pipeline.sources import Sources, enclosing
from docmill.storage import folder, objects
from docmill.storage.base import Entry


class Moves:
    def __init__(
        self, sources: Sources, files: Mapping[str, Entry], known: Mapping[str, Known]
    ) -> None:
        self._sources, self._files, self._known = sources, files, known
        self._new = [uri for uri in files if uri not in known and objects.is_local(uri)]

    def of_vanished(self, held: Mapping[str, Known]) -> Iterator[tuple[str, str]]:
        """Each source of these documents with where it, or a single file of it, turns up."""
        before = {folder.identity(k.fingerprint): k.uri for k in held.values()}
        for uri in self._new:
            if old := before.get(folder.identity(self._files[uri].fingerprint)):
                source = self._sources.owner(old)
                below = old.removeprefix(source)
                place = uri.removesuffix(below)
                whole = self._is_new(place) or self._sources.roles.get(place) is not None
                yield source, place if whole and place.endswith("/") else uri

    def by_link(self, vanished: Sequence[str]) -> Iterator[tuple[str, str]]:
        """A move to another disk keeps no inode, but often leaves a link behind."""
        targets = {folder.present_uri(source) or "": source for source in vanished}
        for uri in self._new if any(targets) else ():
            yield from ((targets[t], t) for t in enclosing(targets, uri) if self._is_new(t))

    def by_names(self, roots: Container[str]) -> Iterator[tuple[str, str]]:
        """A new folder that holds most of a listed source's files, under their old names.

        Git and synced drives rename by copying, and a new folder may stand at the old path.
        """
        left: dict[str, list[Known]] = defaultdict(list)
        for uri, known in self._known.items() if self._new else ():
            if uri not in self._files or self._files[uri].fingerprint != known.fingerprint:
                left[uri.removeprefix(self._sources.owner(uri))].append(known)
        votes = Counter(
            (self._sources.owner(old.uri), place)
            for uri in (self._new if left else ())
            for place in _folders(uri)
            for old in left.get(uri.removeprefix(place), ())
            if old.uri not in self._files
            or folder.identity(old.fingerprint) == folder.identity(self._files[uri].fingerprint)
        )
        sizes = Counter(map(self._sources.owner, self._known if votes else ()))
        for (source, place), count in votes.items():
            listed, outside = any(enclosing(roots, source)), not objects.holds(source, place)
            if 2 * count > sizes[source] and listed and outside and self._is_new(place):
                yield source, place

    def _is_new(self, place: str) -> bool:
        """A folder that had readers before keeps them."""
        return place not in self._occupied

    @cached_property
    def _occupied(self) -> set[str]:
        parents = {uri[: uri.rfind("/") + 1] for uri in self._known}
        return {*self._sources.roles, *self._known, *(f for p in parents for f in _folders(p))}


def _folders(uri: str) -> Iterator[str]:
    end = len(uri)
    while (end := uri.rfind("/", 0, end)) >= len(folder.SCHEME):
        yield uri[: end + 1]
