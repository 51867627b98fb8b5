"""Files and folders. Their URIs are percent-encoded, since a name need not be valid text."""

import os
import re
import secrets
import shutil
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from io import DEFAULT_BUFFER_SIZE
from pathlib import Path
from typing import IO
from urllib.parse import quote_from_bytes, unquote_to_bytes

from docmill.errors import DocumentFault, Outage, UsageError
from docmill.storage.base import CHUNK_BYTES, Entry, Listing, is_hidden

SCHEME = "file://"
# A second write within one tick of a coarse file system clock leaves the times as they were.
SETTLE_NANOSECONDS = 2_000_000_000

is_plain = re.compile(r"[\w.~-]+", re.ASCII).fullmatch  # quoting would leave it as it is


def uri_of(path: Path) -> str:
    """Path's own methods would raise for a loop of links, or a name that is too long."""
    uri = Path(os.path.realpath(path)).as_uri()
    return f"{uri.removesuffix('/')}/" if os.path.isdir(path) else uri


def path_of(uri: str) -> Path:
    return Path(os.fsdecode(unquote_to_bytes(uri.removeprefix(SCHEME))))


def given_path(place: str) -> Path:
    return path_of(place) if place.startswith(SCHEME) else Path(os.path.expanduser(place))


def is_filled(uri: str) -> bool:
    with suppress(OSError):
        return any(_visible_children(str(path_of(uri))))
    return False


def exists(uri: str) -> bool:
    return os.path.exists(path_of(uri))


def present_uri(uri: str) -> str | None:
    """Where this path leads now."""
    return uri_of(path_of(uri)) if exists(uri) else None


def is_gone(uri: str) -> bool:
    """Known not to exist, as against out of reach."""
    try:
        path_of(uri).stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def identity(fingerprint: str) -> str:
    """The part of a fingerprint that survives a rename."""
    return fingerprint.rpartition(":")[0]


def resolve_source(source: str | Path) -> str:
    if "://" in str(source).removeprefix(SCHEME):
        raise UsageError(f"{source} is not a file or a folder.")
    path = given_path(str(source))
    if not str(source) or not exists(path.absolute().as_uri()):
        raise UsageError(f"{source} does not exist, or may not be read.")
    if not (path.is_dir() or path.is_file()):
        raise UsageError(f"{source} is not a file or a folder.")
    return uri_of(path)


def list_source(root: str, excluded: Collection[str] = ()) -> Listing:
    """Follows no link: its target is either listed in its own right or outside the source."""
    listing = Listing(root)
    pending = [(root, str(path_of(root)))]
    while pending:
        uri, path = pending.pop()
        try:
            if not uri.endswith("/"):
                listing.files[uri] = _entry(Path(path).stat())
                continue
            for child in _visible_children(path):
                name = child.name
                child_uri = uri + (name if is_plain(name) else quote_from_bytes(os.fsencode(name)))
                if child.is_symlink():
                    listing.links.append(child_uri)
                elif child.is_file():
                    listing.files[child_uri] = _entry(child.stat())
                elif child.is_dir() and f"{child_uri}/" not in excluded:
                    pending.append((f"{child_uri}/", child.path))
        except OSError as error:
            listing.unreadable[uri] = error.strerror or type(error).__name__
    return listing


def scan(prefix: str) -> Iterator[tuple[str, Entry]]:
    if not exists(prefix):
        return
    listing = list_source(prefix)
    for uri, cause in listing.unreadable.items():
        raise Outage(f"{path_of(uri)} cannot be listed: {cause}.")
    yield from listing.files.items()


def head(uri: str) -> Entry | None:
    path = path_of(uri)
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise DocumentFault(f"The file cannot be read: {error.strerror}.") from None
    return _entry(status) if stat.S_ISREG(status.st_mode) and path.resolve() == path else None


@contextmanager
def opened(uri: str) -> Iterator[tuple[int, Iterable[bytes]]]:
    """Checks again what the listing checked, as the path may have been swapped since."""
    path = path_of(uri)
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or os.path.realpath(path) != str(path):
                raise DocumentFault("It is no longer an ordinary file inside its source.")
            step = min(status.st_size + DEFAULT_BUFFER_SIZE, CHUNK_BYTES)  # all is allocated
            yield status.st_size, iter(partial(file.read, step), b"")
    except OSError as error:
        raise DocumentFault(f"The file cannot be read: {error.strerror}.") from None


def put(uri: str, file: IO[bytes]) -> None:
    write_own(str(path_of(uri)), file, durable=True)


def size_of(path: str) -> int:
    """Of a file in docmill's own store, as are the next two. 0 if there is none."""
    with _in_store(path), suppress(FileNotFoundError, NotADirectoryError):
        return os.stat(path).st_size
    return 0


def read_own(path: str) -> bytes:
    with _in_store(path), open(path, "rb", buffering=0) as file:
        return file.readall()


def write_own(path: str, file: IO[bytes], *, durable: bool) -> None:
    parent = os.path.dirname(path)
    draft = f"{parent}/.{secrets.token_hex(8)}"
    with _in_store(path):
        if not os.path.isdir(parent):
            os.makedirs(parent, exist_ok=True)
        try:
            with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as copy:
                shutil.copyfileobj(file, copy)
                if durable:
                    copy.flush()
                    os.fsync(copy)
            os.replace(draft, path)
        except BaseException:
            Path(draft).unlink(missing_ok=True)
            raise


def delete(uris: Sequence[str]) -> None:
    for path in map(path_of, uris):
        with _in_store(path):
            path.unlink(missing_ok=True)


def _entry(status: os.stat_result) -> Entry:
    changed = status.st_ctime_ns
    fingerprint = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ino}:{changed}"
    settled = changed < time.time_ns() - SETTLE_NANOSECONDS
    return Entry(status.st_size, fingerprint, settled, status.st_mtime)


def _visible_children(path: str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(path) as children:
        yield from (child for child in children if not is_hidden(child.name))


@contextmanager
def _in_store(path: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Outage(f"The store at {Path(path).parent} failed: {error.strerror}.") from None
