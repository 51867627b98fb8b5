"""Compares sources with the ledger, and records what is due, what left and who may read what.

An unchanged re-run is only this, so it imports neither Prefect nor a parser.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from docmill.db import ledger
from docmill.db.connection import Connection
from docmill.db.generations import Generation, lock_tenant
from docmill.db.ledger import Known, Roles, Sighting
from docmill.errors import DocumentFault
from docmill.observe.logs import log
from docmill.parse.formats import is_supported
from docmill.pipeline.moves import Moves
from docmill.pipeline.sources import Sources, enclosing, place_of
from docmill.results import IngestReport, Problem, RunOutcome
from docmill.runtime import Runtime
from docmill.storage import objects
from docmill.storage.base import Entry


@dataclass(frozen=True)
class Options:
    allow_empty: bool = False
    restore: bool = False
    refresh: bool = False
    backfill: bool = False
    correlation: UUID | None = None
    allow_gone: bool = False
    """Whether a missing source counts as empty. Only one that was named does: a configured one
    may be another host's."""


@dataclass
class Share:
    """One tenant's part of what was seen under some roots."""

    roots: Sequence[str]
    sources: Mapping[str, Sequence[str] | None]
    """With the roles that replace their stored ones."""
    configured: Collection[str]
    present: Collection[str]
    """Every file that was seen, whoever's it is."""
    doubted: Collection[str]
    """Where absence proves nothing."""
    files: dict[str, Entry] = field(default_factory=dict)
    known: dict[str, Known] = field(default_factory=dict)
    roles: dict[str, Roles] = field(default_factory=dict)
    """Those that come from a file's key or metadata, and not from its source."""
    departed: set[str] = field(default_factory=set)
    """Still there, but no longer this tenant's."""
    links: list[str] = field(default_factory=list)
    report: IngestReport = field(default_factory=IngestReport)


@dataclass
class Plan:
    generation: Generation
    roots: Sequence[str]
    report: IngestReport
    due: set[str] = field(default_factory=set)
    """URIs that are not finished, whether this comparison found them or an earlier one."""
    needs_graph: bool = False
    """Also true after a run that was killed between its last document and the build."""


def mirror(
    runtime: Runtime, connection: Connection, generation: Generation, share: Share, options: Options
) -> Plan:
    return _Mirror(runtime, connection, generation, share, options).apply()


def report(runtime: Runtime, plan: Plan, outcome: RunOutcome) -> IngestReport:
    """The ledger says how the due files ended, as another worker may have finished some."""
    result = plan.report
    if plan.due:
        with runtime.database.connection() as connection:
            endings = ledger.endings(connection, plan.generation.tenant_id, plan.due)
        for name, status, error, removed in endings:
            if status == "FAILED":
                result.failures.append(Problem(document=name, cause=error or ""))
            elif not removed:
                result.indexed += status == "PROCESSED"
                result.waiting += status != "PROCESSED"
    result.failed, result.skipped = len(result.failures), len(result.skips)
    result.seen = (
        result.indexed + result.unchanged + result.skipped + result.failed + result.waiting
    )
    result.parsed, result.embedded, result.tokens = outcome.parsed, outcome.embedded, outcome.tokens
    result.pages_sent = outcome.pages_sent
    result.paused, result.run_url = outcome.paused, outcome.url
    return result


class _Mirror:
    def __init__(
        self,
        runtime: Runtime,
        connection: Connection,
        generation: Generation,
        share: Share,
        options: Options,
    ) -> None:
        self.runtime, self.connection, self.share, self.options = (
            runtime,
            connection,
            share,
            options,
        )
        self.tenant, self.tenant_id = generation.tenant, generation.tenant_id
        self.plan = Plan(generation, share.roots, share.report)
        self.files = share.files
        self.sources = Sources(ledger.sources(connection, self.tenant_id))
        self.moved: set[str] = set()
        self.changed: list[Sighting] = []
        self.restated: list[Sighting] = []
        self.restricted: dict[UUID, Roles] = {}
        self.gone: list[UUID] = []
        self.unchanged = 0

    def apply(self) -> Plan:
        known = self.share.known
        if self.options.restore:
            ledger.lift_tombstones(self.connection, self.tenant_id, self.share.roots)
            known = {uri: k for uri, k in known.items() if not k.removed}
        if self.files.keys() <= known.keys():
            self._register_sources()
        else:
            moves = Moves(self.sources, self.files, known)
            self._follow_moved_sources(moves, known)
            self._register_sources()
            self._close_likely_copies(moves)
        for uri in self.share.links:
            self._skip(uri, "It is a link, and links are not followed.")
        for uri, entry in self.files.items():
            self._compare(uri, entry, known.get(uri))
        self._account_for_absent([k for uri, k in known.items() if uri not in self.files])

        self._record()
        self.plan.report.unchanged = self.unchanged
        return self.plan

    def _record(self) -> None:
        connection, options = self.connection, self.options
        if self.changed or self.restated or self.restricted or self.gone:
            lock_tenant(connection, self.tenant_id)
            ledger.remove(connection, self.gone, "left_source")
            ledger.restrict(connection, self.restricted)
            ledger.restate(connection, self.tenant, self.restated)
            urgency = options.backfill, options.correlation
            ledger.mark_due(connection, self.tenant, self.tenant_id, self.changed, *urgency)

    def _save_source(self, uri: str, roles: Sequence[str] | None) -> None:
        stored = None if roles is None else sorted(set(roles))
        if uri not in self.sources.roles or self.sources.roles[uri] != stored:
            self.sources.put(uri, stored)
            ledger.save_source(self.connection, self.tenant_id, uri, stored)

    def _register_sources(self) -> None:
        """A part of a known source becomes a source itself only by a setting, or for its roles."""
        for root, roles in sorted(self.share.sources.items()):
            apart = roles is not None or not any(self.sources.enclosing(root))
            if apart or (root in self.share.configured and root not in self.sources.roles):
                self._save_source(root, roles)

    def _follow_moved_sources(self, moves: Moves, known: dict[str, Known]) -> None:
        sources, roots = self.sources, set(self.share.roots)
        # An open source has no roles to hand on, so only a new source is held against it.
        vanished = sources.vanished(open_too=not all(any(sources.enclosing(r)) for r in roots))
        # The hint that a folder has gone may come before the hint of where it went.
        below = ledger.known(self.connection, self.tenant, vanished, True) if vanished else {}
        owners = set(vanished)
        held = {uri: k for uri, k in below.items() if sources.owner(uri) in owners}
        found = {*moves.of_vanished(held), *moves.by_link(vanished), *moves.of_replaced(roots)}
        self.moved = {source for source, place in found if any(enclosing(roots, place))}
        for uri, k in held.items():
            if k.removed != "left_source" and sources.owner(uri) in self.moved:
                known[uri] = k
        # Folders sort before their files, which then need no roles of their own.
        for place, source, roles in sorted((p, s, sources.roles_of(s) or []) for s, p in found):
            if roles and sources.roles.get(place) is None:
                self._hand_on(roles, source, place)

    def _close_likely_copies(self, moves: Moves) -> None:
        """A guess only closes what would be open, so a wrong one lets nobody read more."""
        for source, place in moves.guessed(set(self.share.roots)):
            unstated = any(self.sources.enclosing(place)) and self.sources.roles.get(place) is None
            if unstated and not self.sources.roles_of(place) and source not in self.moved:
                self._hand_on(self.sources.roles_of(source) or [], source, place)
                self.moved.add(source)

    def _hand_on(self, roles: list[str], source: str, place: str) -> None:
        inherited = any(self.sources.enclosing(place)) and self.sources.roles_of(place) == roles
        if place.endswith("/") or not inherited:
            self._save_source(place, roles)
            if self.share.sources.get(place) is None:
                names = map(objects.display_place, (place, source))
                log.info("%s keeps the roles of %s, which seems to have moved there.", *names)

    def _skip(self, uri: str, cause: str) -> None:
        self.plan.report.skips.append(Problem(document=self.sources.name(uri), cause=cause))

    def _compare(self, uri: str, entry: Entry, known: Known | None) -> None:
        if not is_supported(suffix := objects.suffix_of(uri)):
            return self._skip(uri, f"docmill does not read {suffix or 'such'} files.")
        if known and known.removed:
            return self._skip(uri, "It was removed with `rm`; `ingest --restore` brings it back.")
        owner, roles = self.sources.standing(uri)
        name, roles = objects.name_below(owner, uri), self.share.roles.get(uri, roles)
        seen = uri, name, entry.size, entry.fingerprint, entry.settled
        if known is None or self._is_due(known, entry):
            self.changed.append(Sighting(*seen, roles))
            self.plan.due.add(uri)
            return None
        if seen != known[:5] or roles != known.wanted_roles:
            # Only a finished version's hash was compared, so only that can settle a fingerprint.
            settled = entry.settled if _finished(known) else known.settled
            self.restated.append(Sighting(*seen[:4], settled, roles))
        if known.status == "PROCESSED":
            self.unchanged += 1
        elif known.status == "FAILED":
            self.plan.report.failures.append(Problem(document=name, cause=known.error or ""))
        else:
            self.plan.due.add(uri)
        return None

    def _is_due(self, known: Known, entry: Entry) -> bool:
        if not _finished(known):
            return known.fingerprint != entry.fingerprint
        # A schedule must not spend money on a file that has not changed.
        may_pay = not (
            self.options.backfill and objects.suffix_of(known.uri) in self.runtime.routes
        )
        retry = may_pay and (known.status == "FAILED" or self.options.refresh)
        if retry and known.recipe != self.runtime.recipe:
            return True
        most_mb = self.runtime.settings.max_file_mb
        if known.sha256 is None and entry.size <= most_mb * 2**20:  # it could not be read
            return True
        if known.dead_letter and self.options.refresh and may_pay:
            return True
        if known.settled and known.fingerprint == entry.fingerprint:
            return False
        with suppress(DocumentFault):
            return known.size != entry.size or known.sha256 != objects.sha256(known.uri, most_mb)
        return True

    def _account_for_absent(self, absent: list[Known]) -> None:
        if not absent:
            return
        readable = (uri for uri in self.share.present if is_supported(objects.suffix_of(uri)))
        places = {place_of(self.sources.roles, uri) for uri in readable}
        filled = {source for place in places for source in self.sources.enclosing(place)}
        for known in absent:
            document = ledger.document_id(self.tenant, known.uri)
            if self._has_left(known.uri, filled):
                self.gone.append(document)
                self.plan.report.removed += not known.removed
            elif not known.removed:
                self.plan.report.withheld += 1
                roles = self.share.roles.get(known.uri, self.sources.roles_of(known.uri))
                if roles != known.wanted_roles:
                    self.restricted[document] = roles

    def _has_left(self, uri: str, filled: set[str]) -> bool:
        """An empty or missing folder is more often an absent mount than a wish to remove."""
        if uri in self.share.departed:
            return True
        if any(enclosing(self.share.doubted, uri)):
            return False
        owner = self.sources.owner(uri)
        return self.options.allow_empty or owner in filled or owner in self.moved or owner == uri


def _finished(known: Known) -> bool:
    return known.status in ("PROCESSED", "FAILED")
