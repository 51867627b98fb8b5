"""Compares sources with the ledger, and records what is due, what left and who may read what.

An unchanged re-run is only this, so it imports neither Prefect nor a parser.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from uuid import UUID

from docmill.db import ledger, upkeep
from docmill.db.connection import Connection
from docmill.db.generations import Generation, lock_tenant
from docmill.db.ledger import Known, Roles, Sighting
from docmill.errors import DocumentFault
from docmill.parse.formats import is_supported
from docmill.pipeline.design import generation_for
from docmill.pipeline.sources import Sources, find_moved
from docmill.results import IngestReport, Problem, RunOutcome
from docmill.runtime import Runtime
from docmill.storage import folder
from docmill.storage.folder import Entry, Listing


@dataclass(frozen=True)
class Request:
    tenant: str
    roots: Sequence[str]
    roles: Sequence[str] | None = None
    allow_empty: bool = False
    restore: bool = False
    refresh: bool = False


@dataclass
class Plan:
    generation: Generation
    report: IngestReport = field(default_factory=IngestReport)
    due: set[str] = field(default_factory=set)
    """URIs that are not finished, whether this comparison found them or an earlier one."""
    needs_graph: bool = False
    """Also true after a run that was killed between its last document and the build."""


def mirror(runtime: Runtime, request: Request) -> Plan:
    with runtime.database.transaction() as connection:
        ledger.lock_listing(connection, request.tenant)
        generation = generation_for(connection, request.tenant, runtime)
    with runtime.database.transaction() as connection:
        ledger.lock_listing(connection, request.tenant)
        plan = _Mirror(runtime, request, connection, generation).apply()
        threshold = runtime.settings.hnsw_min_blocks
        plan.needs_graph = upkeep.lacks_graph(connection, generation, threshold)
    return plan


def report(runtime: Runtime, request: Request, plan: Plan, outcome: RunOutcome) -> IngestReport:
    """The ledger says how the due files ended, as another worker may have finished some."""
    result = plan.report
    if plan.due:
        with runtime.database.connection() as connection:
            known = ledger.known(connection, plan.generation.tenant_id, request.roots)
        for ended in (known[uri] for uri in sorted(plan.due) if uri in known):
            if ended.status == "FAILED":
                result.failures.append(Problem(document=ended.name, cause=ended.error or ""))
            elif not ended.removed:
                result.indexed += ended.status == "PROCESSED"
                result.waiting += ended.status != "PROCESSED"
    result.failed, result.skipped = len(result.failures), len(result.skips)
    result.seen = (
        result.indexed + result.unchanged + result.skipped + result.failed + result.waiting
    )
    result.parsed, result.embedded = outcome.parsed, outcome.embedded
    result.paused, result.run_url = outcome.paused, outcome.url
    return result


class _Mirror:
    def __init__(
        self, runtime: Runtime, request: Request, connection: Connection, generation: Generation
    ) -> None:
        self.runtime, self.request, self.connection = runtime, request, connection
        self.tenant_id = generation.tenant_id
        self.plan = Plan(generation)
        self.listings = [folder.list_source(root, runtime.own_folders) for root in request.roots]
        self.files = {uri: e for listing in self.listings for uri, e in listing.files.items()}
        self.sources = Sources(ledger.sources(connection, self.tenant_id))
        self.moved: set[str] = set()
        self.changed: list[Sighting] = []
        self.restated: list[Sighting] = []
        self.restricted: dict[UUID, Roles] = {}
        self.gone: list[UUID] = []

    def apply(self) -> Plan:
        if self.request.restore:
            ledger.lift_tombstones(self.connection, self.tenant_id, self.request.roots)
        known = ledger.known(self.connection, self.tenant_id, self.request.roots)
        if not self.files.keys() <= known.keys():
            self._follow_moved_sources(known)
        self._register_sources()
        self._report_what_was_passed_over()
        for uri, entry in self.files.items():
            self._compare(uri, entry, known.get(uri))
        self._account_for_absent([k for uri, k in known.items() if uri not in self.files])

        if self.changed or self.restated or self.restricted or self.gone:
            lock_tenant(self.connection, self.tenant_id)
            ledger.remove(self.connection, self.gone, "left_source")
            ledger.restrict(self.connection, self.restricted)
            ledger.restate(self.connection, self.request.tenant, self.tenant_id, self.restated)
            ledger.mark_due(self.connection, self.request.tenant, self.tenant_id, self.changed)
        return self.plan

    def _save_source(self, uri: str, roles: Sequence[str] | None) -> None:
        self.sources.roles[uri] = stored = None if roles is None else sorted(set(roles))
        ledger.save_source(self.connection, self.tenant_id, uri, stored)

    def _register_sources(self) -> None:
        """A part of a known source becomes a source itself only to have roles of its own."""
        for root in sorted(self.request.roots):
            if self.request.roles is not None or not any(self.sources.enclosing(root)):
                self._save_source(root, self.request.roles)

    def _follow_moved_sources(self, known: dict[str, Known]) -> None:
        for source in self.sources.vanished():
            held = ledger.known(self.connection, self.tenant_id, [source])
            owned = {uri: k for uri, k in held.items() if self.sources.owner(uri) == source}
            new = {uri: entry for uri, entry in self.files.items() if uri not in known}
            places = find_moved(source, owned, new)
            for place in places:
                if self.sources.roles.get(place) is None:
                    self._save_source(place, self.sources.roles_of(source))
            if places:
                self.moved.add(source)
                known.update(owned)

    def _report_what_was_passed_over(self) -> None:
        for listing in self.listings:
            for uri in listing.links:
                self._skip(uri, "It is a link, and links are not followed.")
            for uri, cause in listing.unreadable.items():
                where = str(folder.path_of(uri))
                self.plan.report.unlisted.append(Problem(document=where, cause=f"{cause}."))

    def _skip(self, uri: str, cause: str) -> None:
        self.plan.report.skips.append(Problem(document=self.sources.name(uri), cause=cause))

    def _compare(self, uri: str, entry: Entry, known: Known | None) -> None:
        if not is_supported(suffix := folder.suffix_of(uri)):
            return self._skip(uri, f"docmill does not read {suffix or 'such'} files.")
        if known and known.removed:
            return self._skip(uri, "It was removed with `rm`; `ingest --restore` brings it back.")
        name, roles = self.sources.name(uri), self.sources.roles_of(uri)
        sighting = Sighting(uri, name, *entry, roles)
        if known is None or self._is_due(known, entry):
            self.changed.append(sighting)
            self.plan.due.add(uri)
            return None
        if sighting != (*known[:5], known.wanted_roles):
            # Only a finished version's hash was compared, so only that can settle a fingerprint.
            settled = entry.settled if _finished(known) else known.settled
            self.restated.append(sighting._replace(settled=settled))
        if known.status == "PROCESSED":
            self.plan.report.unchanged += 1
        elif known.status == "FAILED":
            self.plan.report.failures.append(Problem(document=name, cause=known.error or ""))
        else:
            self.plan.due.add(uri)
        return None

    def _is_due(self, known: Known, entry: Entry) -> bool:
        if not _finished(known):
            return known.fingerprint != entry.fingerprint
        retry = known.status == "FAILED" or self.request.refresh
        if retry and known.recipe != self.runtime.recipe:
            return True
        most_mb = self.runtime.settings.max_file_mb
        if known.sha256 is None and entry.size <= most_mb * 2**20:  # it could not be read
            return True
        if known.dead_letter and self.request.refresh:
            return True
        if known.settled and known.fingerprint == entry.fingerprint:
            return False
        with suppress(DocumentFault):
            return known.size != entry.size or known.sha256 != folder.sha256(known.uri, most_mb)
        return True

    def _account_for_absent(self, absent: list[Known]) -> None:
        if not absent:
            return
        filled = {
            source
            for uri in self.files
            if is_supported(folder.suffix_of(uri))
            for source in self.sources.enclosing(uri)
        }
        for known in absent:
            document = ledger.document_id(self.request.tenant, known.uri)
            if self._has_left(known.uri, filled):
                self.gone.append(document)
                self.plan.report.removed += not known.removed
            elif not known.removed:
                self.plan.report.withheld += 1
                if (roles := self.sources.roles_of(known.uri)) != known.wanted_roles:
                    self.restricted[document] = roles

    def _has_left(self, uri: str, filled: set[str]) -> bool:
        """An empty or missing folder is more often an absent mount than a wish to remove."""
        if any(_doubts(listing, uri) for listing in self.listings):
            return False
        owner = self.sources.owner(uri)
        return self.request.allow_empty or owner in filled | self.moved or owner == uri


def _finished(known: Known) -> bool:
    return known.status in ("PROCESSED", "FAILED")


def _doubts(listing: Listing, uri: str) -> bool:
    return bool(listing.unreadable) and uri.startswith(listing.root)
