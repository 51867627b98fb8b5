"""Shares out among tenants what listings and hints show, and mirrors it in one transaction.

A listing is made without a lock, so it may be stale. Where it contradicts the ledger, the object
is looked at again under the lock, and that decides.
"""

import logging
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor

from docmill.db import ledger
from docmill.db.connection import Connection
from docmill.db.generations import Generation
from docmill.db.ledger import Known
from docmill.digest import digest
from docmill.errors import DocumentFault, UsageError
from docmill.parse.formats import is_supported
from docmill.pipeline import mirror, ownership
from docmill.pipeline.design import generation_for
from docmill.pipeline.mirror import Options, Plan, Share
from docmill.pipeline.ownership import Audience, Owners
from docmill.results import Problem
from docmill.runtime import Runtime
from docmill.settings import SourceSettings
from docmill.storage import objects
from docmill.storage.base import Entry, Listing

log = logging.getLogger("docmill")

LOOKS_AT_ONCE = 16


def survey(
    runtime: Runtime,
    sources: Sequence[SourceSettings],
    listings: Sequence[Listing],
    options: Options,
    hinted: Collection[str] = (),
) -> dict[str, Plan]:
    roots = sorted({*(listing.root for listing in listings), *hinted})
    with runtime.database.transaction() as connection:
        ledger.lock_places(connection, roots)
        seen = _Survey(runtime, connection, sources, listings, roots)
        seen.look_again(hinted)
        shares = seen.share_out()
        generations = {tenant: open_tenant(runtime, tenant) for tenant in sorted(shares)}
        plans = {
            tenant: mirror.mirror(runtime, connection, generation, shares[tenant], options)
            for tenant, generation in generations.items()
        }
        seen.owners.remember(connection)
    return plans


def open_tenant(runtime: Runtime, tenant: str) -> Generation:
    with runtime.database.transaction() as connection:
        ledger.lock_listing(connection, tenant)
        return generation_for(connection, tenant, runtime)


class _Survey:
    def __init__(
        self,
        runtime: Runtime,
        connection: Connection,
        sources: Sequence[SourceSettings],
        listings: Sequence[Listing],
        roots: list[str],
    ) -> None:
        self.runtime, self.listings, self.roots = runtime, listings, roots
        self.owners = Owners(runtime, connection, sources)
        self.files = {uri: e for listing in listings for uri, e in listing.files.items()}
        self.doubted = {listing.root for listing in listings if listing.unreadable}
        self.denied: dict[str, str] = {}
        self.ruled = any(map(ownership.has_rules, self.owners.configured.values()))
        """Whether any source has rules. Most have none, and asking for each file is slow."""
        self.known: dict[str, dict[str, Known]] = defaultdict(dict)
        """By URI and then tenant, for the tenants that these sources speak for."""
        for tenant, known in ledger.known_to_all(connection, roots):
            if self.owner(known.uri).tenant == tenant or self.owners.configured_for(known.uri):
                self.known[known.uri][tenant] = known
        self.shares: dict[str, Share] = {}

    def owner(self, uri: str) -> SourceSettings:
        source = self.owners.of(uri)
        assert source
        return source

    def look_again(self, hinted: Collection[str]) -> None:
        doubted = tuple(self.doubted)
        absent = (u for u in self.known if u not in self.files and not u.startswith(doubted))
        uris = filter(self._may_look, {*hinted, *absent, *filter(self._is_uncertain, self.files)})
        with ThreadPoolExecutor(LOOKS_AT_ONCE) as threads:
            list(threads.map(self._look_at, uris))

    def share_out(self) -> dict[str, Share]:
        for root in self.roots:
            source = self.owner(root)
            if not (ownership.finds_tenant(source) or source.claim_checks):
                self._share(source.tenant)
        placed = {uri: self._place(uri, entry) for uri, entry in self.files.items()}
        for uri, holders in self.known.items():
            for tenant, known in holders.items():
                share = self._share(tenant)
                share.known[uri] = known
                if (
                    uri in self.denied
                    and uri in placed
                    and ownership.reads_metadata(self.owner(uri))
                ):
                    share.roles[uri] = []  # it has changed, and its roles cannot be read
                elif placed.get(uri, tenant) != tenant:
                    share.departed.add(uri)
                elif self.ruled and ownership.finds_roles(self.owner(uri)):
                    share.roles.setdefault(uri, known.wanted_roles)
        self._report_what_was_passed_over()
        return self.shares

    def _may_look(self, uri: str) -> bool:
        """A hidden file that is known was asked for by name, and stays while it exists."""
        source = self.owner(uri)
        root = uri if uri in self.known else source.uri
        return not source.claim_checks and objects.is_visible(root, uri, self.runtime.own_places)

    def _is_uncertain(self, uri: str) -> bool:
        entry, holders = self.files[uri], self.known.get(uri, {}).values()
        if not (self.ruled and ownership.reads_metadata(source := self.owner(uri))):
            return any(known.fingerprint != entry.fingerprint for known in holders)
        trusted = [k.fingerprint for k in holders if k.settled]
        return is_supported(objects.suffix_of(uri)) and trusted != [_fingerprint(source, entry)]

    def _look_at(self, uri: str) -> None:
        try:
            entry = objects.head(uri)
        except DocumentFault as fault:
            self.denied[uri] = str(fault)
            self.doubted.add(uri)
            return
        if entry:
            self.files[uri] = entry
        else:
            self.files.pop(uri, None)

    def _place(self, uri: str, entry: Entry) -> str | None:
        """Gives the file to its tenant, if it has one."""
        source = self.owner(uri)
        if source.claim_checks:
            return None
        tenant = source.tenant
        if self.ruled and ownership.has_rules(source) and is_supported(objects.suffix_of(uri)):
            try:
                tenant, roles = self._audience(source, uri, entry)
            except UsageError as error:
                name = objects.name_below(source.uri, uri)
                log.warning("%s is not indexed. %s", name, error)
                self._share(tenant).report.failures.append(Problem(document=name, cause=str(error)))
                return None
            entry = entry._replace(fingerprint=_fingerprint(source, entry))
            if ownership.finds_roles(source):
                self._share(tenant).roles[uri] = roles
        self._share(tenant).files[uri] = entry
        return tenant

    def _audience(self, source: SourceSettings, uri: str, entry: Entry) -> Audience:
        if entry.metadata is not None or not ownership.reads_metadata(source):
            return ownership.audience(source, uri, entry.metadata)
        if uri in self.denied:
            raise UsageError(self.denied[uri])
        tenant, known = next(held for held in self.known[uri].items() if held[1].settled)
        return Audience(tenant, known.wanted_roles)

    def _share(self, tenant: str) -> Share:
        if tenant not in self.shares:
            sources = {
                source.uri: source.roles
                for source in [*self.owners.configured.values(), *self.owners.given.values()]
                if not source.claim_checks
                and (source.tenant == tenant or ownership.finds_tenant(source))
            }
            self.shares[tenant] = Share(
                self.roots, sources, self.owners.configured, self.files, self.doubted
            )
        return self.shares[tenant]

    def _report_what_was_passed_over(self) -> None:
        for listing in self.listings:
            for uri in listing.links:
                self._share(self.owner(uri).tenant).links.append(uri)
            for uri, cause in listing.unreadable.items():
                problem = Problem(document=objects.display_place(uri), cause=f"{cause}.")
                self._share(self.owner(listing.root).tenant).report.unlisted.append(problem)


def _fingerprint(source: SourceSettings, entry: Entry) -> str:
    """Metadata is read again when the object changes, and when the settings that read it do."""
    if ownership.reads_metadata(source):
        return f"{entry.fingerprint}:{digest(source.model_dump())[:8]}"
    return entry.fingerprint
