"""Results as a person reads them."""

import re
from collections import Counter
from collections.abc import Sequence

import typer

from docmill.cli import program
from docmill.cli.terminal import plain, say
from docmill.results import DocumentDetail, Hit, IngestReport, Problem, SearchResult, Status

MOST_SKIPS = 20
EXCERPT_WORDS = 45


def ingest_report(report: IngestReport, seconds: float, search_options: str) -> None:
    counts = {name: getattr(report, name) for name in ("unchanged", "removed", "skipped", "failed")}
    others = "".join(f", {count:,} {name}" for name, count in counts.items() if count)
    work = f"{report.parsed:,} parsed, {report.embedded:,} blocks embedded"
    work += f", {report.pages_sent:,} pages sent" if report.pages_sent else ""
    work += f", {report.tokens:,} model tokens" if report.tokens else ""
    say(f"{report.indexed:,} indexed{others} in {seconds:.1f} s ({work}).")
    _problems("Skipped", report.skips, MOST_SKIPS)
    _problems("Could not list", report.unlisted)
    _problems("Failed", report.failures)
    if report.withheld:
        say(
            f"\n{report.withheld:,} documents stay in search though their files are gone: their "
            "folder is empty, missing or not wholly readable. If it is meant to be empty or gone, "
            "add --allow-empty."
        )
    if report.paused:
        say(f"\nPaused: {report.paused}\nRun this again to go on: {report.waiting:,} to do.")
    if report.run_url:
        say(f"\nThis run in Prefect (`{program()} status` has the login): {report.run_url}")
    if report.indexed:
        say(f'Search it: {program()} search "your question"{search_options}')


def search_result(result: SearchResult) -> None:
    if not result.hits:
        say(f"No results. Check --tenant, --role and any filter, or see `{program()} status`.")
    for number, hit in enumerate(result.hits, 1):
        typer.secho(plain(f"{number}. {hit.document}{_place(hit)}"), bold=True)
        if hit.heading_path:
            typer.secho(plain(f"   {' > '.join(hit.heading_path)}"), dim=True)
        typer.echo(f"   {excerpt(hit.text, result.query)}\n")


def excerpt(text: str, query: str) -> str:
    """The stretch of text with the most of the query's words, which are highlighted."""
    from docmill.search.terms import content_terms, terms

    wanted = set(content_terms(query))
    words = re.findall(r"\S{1,40}\s?", " ".join(plain(text).split()))
    matches = [wanted.intersection(terms(word)) for word in words]
    starts = range(max(1, len(words) - EXCERPT_WORDS + 1))
    start = max(starts, key=lambda at: len(set().union(*matches[at : at + EXCERPT_WORDS])))
    first = next((at for at in range(start, len(words)) if matches[at]), start)
    start = min(max(start, first - EXCERPT_WORDS // 4), starts[-1])
    stop = start + EXCERPT_WORDS
    shown = "".join(
        typer.style(word, fg="yellow", bold=True) if match else word
        for word, match in zip(words[start:stop], matches[start:stop], strict=True)
    )
    return f"{'… ' if start else ''}{shown}{'…' if stop < len(words) else ''}"


def status(status: Status, login: str | None) -> None:
    documents = status.documents
    states = Counter(document.status for document in documents)
    blocks = sum(document.blocks for document in documents)
    say(f"Tenant {status.tenant}: {len(documents):,} documents, {blocks:,} blocks.")
    for state, count in sorted(states.items()):
        say(f"  {state:<11} {count:,}")
    if outdated := sum(document.outdated for document in documents):
        say(
            f"  {outdated:,} have an older recipe or a failed step; `ingest --refresh` redoes them."
        )
    checks = Counter(result for document in documents for result in document.checks.items())
    if checks:
        say("\nChecks:")
    for name in sorted({name for name, _ in checks}):
        say(f"  {name:<18} {checks[name, True]:,} passed, {checks[name, False]:,} failed")
    _problems("Errors", [Problem(document=d.document, cause=d.error) for d in documents if d.error])
    flags = [
        Problem(document=document.document, cause=f"{flag['kind']}: {flag['detail']}")
        for document in documents
        for flag in document.flags
    ]
    _problems("Flags", flags)
    say(f"\nEmbedder: {status.embedder or 'none yet'}")
    say(f"Prefect UI: {status.prefect_url or 'not running; the next ingest starts it'}")
    if login:
        say(f"Its login: {login}")


def document_detail(detail: DocumentDetail) -> None:
    document = detail.document
    say(f"{document.document}: {'REMOVED' if document.removed else document.status}")
    say(f"  {document.uri}")
    if document.roles is not None:
        say(f"  Roles: {', '.join(document.roles) or 'nobody, until the next version is live'}")
    for flag in document.flags:
        say(f"  Flag {flag['kind']}: {flag['detail']}")
    for version in detail.versions:
        state = "live" if version.version == document.live_version else version.error or "replaced"
        when = version.finished_at.astimezone()
        say(f"  Version {version.version}, {when:%Y-%m-%d %H:%M:%S}: {state}")
    for step in detail.timeline:
        at = step.at.astimezone().replace(tzinfo=None).isoformat(" ", "milliseconds")
        line = f"v{step.version} {step.stage:<9} {str(step.correlation)[:8]} {step.detail or ''}"
        say(f"  {at} {line}".rstrip())
    if detail.summary:
        say(f"\nSummary: {detail.summary}")
    if document.blocks and not detail.blocks:
        say("\nIts blocks are restricted. Name one of its roles with --role.")
    for number, block in enumerate(detail.blocks, 1):
        path = f": {' > '.join(block.heading_path)}" if block.heading_path else ""
        typer.secho(plain(f"\n[{number}] {block.type}{_place(block)}{path}"), bold=True)
        say(block.text)
        for reference in block.references:
            places = (" > ".join([t.document, *t.heading_path]) for t in reference.targets)
            say(f"  {reference.text} -> {'; '.join(places) or 'not found'}")


def _place(hit: Hit) -> str:
    if "sheet" in hit.payload:
        return f", {hit.payload['sheet']}!{hit.payload['range']}"
    if hit.page_start is None:
        return ""
    if hit.page_start == hit.page_end:
        return f", page {hit.page_start}"
    return f", pages {hit.page_start}-{hit.page_end}"


def _problems(title: str, problems: Sequence[Problem], most: int | None = None) -> None:
    if problems:
        say(f"\n{title}:")
    for problem in problems[:most]:
        say(f"  {problem.document}: {problem.cause}")
    if most and len(problems) > most:
        say(f"  and {len(problems) - most:,} more, which --json lists.")
