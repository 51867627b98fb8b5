"""Files and folders as sources: listing them and reading from them."""

import hashlib
import os
import stat
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote_from_bytes, unquote, unquote_to_bytes

from docmill.errors import DocumentFault, TooLarge, UsageError

# A second write within one tick of a coarse file system clock leaves the times as they were.
SETTLE_NANOSECONDS = 2_000_000_000
HIDDEN_PREFIXES = (".", "~$")  # the second is Office's lock file
HIDDEN_NAMES = {"Thumbs.db", "desktop.ini", "__MACOSX"}


class Entry(NamedTuple):
    size: int
    fingerprint: str
    settled: bool


@dataclass
class Listing:
    root: str
    """A URI. A folder's ends in a slash."""
    files: dict[str, Entry] = field(default_factory=dict)
    links: list[str] = field(default_factory=list)
    unreadable: dict[str, str] = field(default_factory=dict)


def uri_of(path: Path) -> str:
    uri = path.resolve().as_uri()
    return f"{uri.removesuffix('/')}/" if path.is_dir() else uri


def path_of(uri: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(uri.removeprefix("file://"))))


def exists(uri: str) -> bool:
    return os.path.exists(path_of(uri))  # noqa: PTH110 (Path.exists may raise)


def name_below(root: str, uri: str) -> str:
    """A file that is its own source goes by its last part."""
    return unquote(uri[root.rfind("/") + 1 :])


def suffix_of(uri: str) -> str:
    _, dot, ending = uri.rpartition("/")[2].rpartition(".")
    return f".{ending.lower()}" if dot else ""


def identity(fingerprint: str) -> str:
    """The part of a fingerprint that survives a rename."""
    return fingerprint.rpartition(":")[0]


def resolve_source(source: str | Path, excluded: Collection[Path] = ()) -> str:
    if "://" in str(source):
        raise UsageError(f"{source} is not a file or a folder.")
    path = Path(source).expanduser()
    if not str(source) or not exists(path.absolute().as_uri()):
        raise UsageError(f"{source} does not exist, or may not be read.")
    if not (path.is_dir() or path.is_file()):
        raise UsageError(f"{source} is not a file or a folder.")
    if any(path.resolve().is_relative_to(folder) for folder in excluded):
        raise UsageError(f"{source} is inside docmill's own home or store.")
    return uri_of(path)


def list_source(root: str, excluded: Collection[Path] = ()) -> Listing:
    """Follows no link: its target is either listed in its own right or outside the source."""
    listing = Listing(root)
    barred = {str(folder) for folder in excluded}
    trusted_before = time.time_ns() - SETTLE_NANOSECONDS

    def note(uri: str, status: os.stat_result) -> None:
        changed = status.st_ctime_ns
        fingerprint = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}:{changed}"
        listing.files[uri] = Entry(status.st_size, fingerprint, changed < trusted_before)

    pending = [(root, str(path_of(root)))]
    while pending:
        uri, path = pending.pop()
        try:
            if not uri.endswith("/"):
                note(uri, Path(path).stat())
                continue
            for child in _visible_children(path):
                child_uri = uri + quote_from_bytes(os.fsencode(child.name))
                if child.is_symlink():
                    listing.links.append(child_uri)
                elif child.is_file():
                    note(child_uri, child.stat())
                elif child.is_dir() and child.path not in barred:
                    pending.append((f"{child_uri}/", child.path))
        except OSError as error:
            listing.unreadable[uri] = error.strerror or type(error).__name__
    return listing


def read(uri: str, most_mb: int) -> bytes:
    with _opened(uri, most_mb) as file:
        return file.read()


def sha256(uri: str, most_mb: int) -> str:
    with _opened(uri, most_mb) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _visible_children(path: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(path) as children:
        for child in children:
            if not child.name.startswith(HIDDEN_PREFIXES) and child.name not in HIDDEN_NAMES:
                yield child


@contextmanager
def _opened(uri: str, most_mb: int) -> Iterator[BufferedReader]:
    """Checks again what the listing checked, as the path may have been swapped since."""
    path = path_of(uri)
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or path.resolve() != path:
                raise DocumentFault("It is no longer an ordinary file inside its source.")
            if status.st_size > most_mb * 2**20:
                raise TooLarge(f"The file is over {most_mb} MB. Raise DOCMILL_MAX_FILE_MB.")
            yield file
    except OSError as error:
        raise DocumentFault(f"The file cannot be read: {error.strerror}.") from None
