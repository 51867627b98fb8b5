"""Where a source has moved to, judged by the new files of a listing.

Without this, renaming a restricted folder would hand its files to the whole tenant.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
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

    def of_replaced(self, roots: Container[str]) -> Iterator[tuple[str, str]]:
        """A listed folder may have moved though another stands at its path."""
        before = {folder.identity(k.fingerprint): k.uri for k in self._left}
        pairs = ((before.get(folder.identity(self._files[u].fingerprint)), u) for u in self._new)
        return self._majorities(((old, new) for old, new in pairs if old), roots)

    def guessed(self, roots: Container[str]) -> list[tuple[str, str]]:
        """By file names alone, since Git and synced drives rename by copying. Likeliest first."""
        named = defaultdict(list)
        for known in self._left:
            source, roles = self._sources.standing(known.uri)
            if roles and known.uri not in self._files:
                named[known.uri.removeprefix(source)].append(known.uri)
        pairs = (
            (old, new)
            for new in (self._new if named else ())
            for place in _folders(new)
            for old in named.get(new.removeprefix(place), ())
        )
        found = self._majorities(pairs, roots)
        return sorted(found, key=lambda move: (len({uri.split("/")[-2] for uri in move}), move))

    def _majorities(
        self, pairs: Iterable[tuple[str, str]], roots: Container[str]
    ) -> Iterator[tuple[str, str]]:
        """The new folders that hold most of a listed source's files, under their old names."""
        owner = self._sources.owner
        votes = Counter((owner(o), new.removesuffix(o.removeprefix(owner(o)))) for o, new in pairs)
        sizes = Counter(map(owner, self._known if votes else ()))
        for (source, place), count in votes.items():
            elsewhere = place.endswith("/") and not objects.holds(source, place)
            most = 2 * count > sizes[source] and any(enclosing(roots, source))
            if most and elsewhere and self._is_new(place):
                yield source, place

    @cached_property
    def _left(self) -> list[Known]:
        """The documents whose files are gone or changed."""
        files, known = self._files, self._known.items() if self._new else ()
        return [
            k for uri, k in known if uri not in files or files[uri].fingerprint != k.fingerprint
        ]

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
