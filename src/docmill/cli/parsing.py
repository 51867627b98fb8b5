"""The `parse` command's files: which are read, and where each result may be written."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from pathlib import Path

from docmill.api import Docmill
from docmill.cli.terminal import plain, progress_bar, tell
from docmill.errors import DocumentFault, PassingFault, UsageError
from docmill.parse.formats import is_supported
from docmill.render import to_markdown, to_text
from docmill.results import Progress
from docmill.storage import folder, objects

SUFFIXES = {"markdown": ".md", "text": ".txt", "json": ".json"}


def parse_files(
    mill: Docmill, paths: Sequence[Path], form: str, out: Path | None, furniture: bool
) -> Progress:
    files = list(dict.fromkeys(_files(paths)))
    targets = _targets(files, out, SUFFIXES[form]) if out else {}
    progress = Progress(due=len(files))

    def render(file: Path) -> str | DocumentFault | PassingFault:
        try:
            document = mill.parse(file)
        except (DocumentFault, PassingFault) as fault:
            return fault
        if form == "json":
            return document.model_dump_json() + "\n"
        return (to_markdown if form == "markdown" else to_text)(document, furniture)

    with progress_bar() as report, ThreadPoolExecutor(mill.settings.workers) as threads:
        try:
            for file, result in zip(files, threads.map(render, files), strict=True):
                if not isinstance(result, str):
                    tell(f"Failed: {file}: {result}")
                    progress.failed += 1
                    continue
                progress.indexed += 1
                if out:
                    _write(targets[file], result)
                    report(progress)
                else:
                    sys.stdout.write(result if form == "json" else plain(result))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            mill.close()
    return progress


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path, root in zip(paths, map(folder.resolve_source, paths), strict=True):
        if not root.endswith("/"):
            # A link gives its own name to the result.
            given = folder.given_path(str(path))
            yield given.parent.resolve() / given.name
            continue
        listing = folder.list_source(root)
        for uri, cause in listing.unreadable.items():
            raise UsageError(f"{folder.path_of(uri)} cannot be listed: {cause}.")
        for uri in sorted(listing.links):
            tell(f"Skipped: {folder.path_of(uri)}: it is a link, and links are not followed.")
        for uri in sorted(listing.files):
            if is_supported(objects.suffix_of(uri)):
                yield folder.path_of(uri)
            else:
                tell(f"Skipped: {folder.path_of(uri)}: docmill does not read this kind of file.")


def _targets(files: Sequence[Path], out: Path, suffix: str) -> dict[Path, Path]:
    """STEM + suffix; where that is an input or another file's too, the whole name and a number."""
    out = out.resolve()
    stems = Counter(file.stem.casefold() for file in files)
    taken = {str(path).casefold() for file in files for path in (file, file.resolve())}
    targets = {}
    for file in sorted(files, key=lambda file: stems[file.stem.casefold()]):
        own_stem = [file.stem] if stems[file.stem.casefold()] == 1 else []
        names = chain(own_stem, [file.name], (f"{file.name}.{n}" for n in count(2)))
        choices = (out / f"{name}{suffix}" for name in names)
        targets[file] = next(path for path in choices if str(path).casefold() not in taken)
        taken.add(str(targets[file]).casefold())
    return targets


def _write(target: Path, text: str) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)  # it may be a link to an input
        target.write_text(text, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {target}: {error.strerror}.") from None
