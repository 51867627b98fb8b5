"""Reading and listing by URI, whatever the kind of storage."""

import hashlib
import re
from collections.abc import Iterator
from importlib import import_module
from typing import cast
from urllib.parse import unquote

from docmill.errors import SystemFault, TooLarge, UsageError
from docmill.storage import folder
from docmill.storage.base import OFFICE_LOCK, Backend, Entry, Listing, is_hidden, split

BACKENDS = {"file": "folder", "s3": "s3", "az": "azure"}


def backend(uri: str) -> Backend:
    name = BACKENDS[uri.partition("://")[0]]
    try:
        return cast(Backend, import_module(f"docmill.storage.{name}"))
    except ModuleNotFoundError:
        raise UsageError(f"{uri} needs `pip install 'docmill[{name}]'`.") from None


def is_local(uri: str) -> bool:
    return uri.startswith(folder.SCHEME)


def prefix_of(place: str) -> str:
    """The canonical URI of a folder or of a bucket's prefix, which need not exist."""
    if "://" not in place or is_local(place):
        return folder.uri_of(folder.given_path(place)).removesuffix("/") + "/"
    if place.partition("://")[0] not in BACKENDS or not re.fullmatch(r"[\w.-]+", split(place)[0]):
        raise UsageError(f"{place} is not a file, a folder, s3://BUCKET/... or az://CONTAINER/...")
    return place.removesuffix("/") + "/"


def holds(root: str, uri: str) -> bool:
    return uri == root or (root.endswith("/") and uri.startswith(root))


def name_below(root: str, uri: str) -> str:
    """A file that is its own source goes by its last part."""
    name = uri[root.rfind("/") + 1 :]
    return unquote(name) if is_local(uri) else name


def display_name(uri: str) -> str:
    return name_below(uri, uri)


def display_place(uri: str) -> str:
    return str(folder.path_of(uri)) if is_local(uri) else uri


def suffix_of(uri: str) -> str:
    _, dot, ending = uri.rpartition("/")[2].rpartition(".")
    return f".{ending.lower()}" if dot else ""


def is_visible(root: str, uri: str, excluded: tuple[str, ...]) -> bool:
    """Whether a listing of `root` would show what is at this URI."""
    parts = name_below(root, uri).split("/") if uri != root else []
    return not (uri.startswith(excluded) or "\0" in uri or any(map(is_hidden, parts)))


def list_source(root: str, excluded: tuple[str, ...] = ()) -> Listing:
    """A bucket that fails midway gives what it showed, marked as incomplete."""
    if display_name(root).startswith(OFFICE_LOCK):  # as a shell's *.docx names it
        return Listing(root)
    if is_local(root):
        return folder.list_source(root, excluded)
    listing = Listing(root)
    try:
        for uri, entry in backend(root).scan(root):
            # Consoles show an empty object whose key ends in a slash as a folder.
            if holds(root, uri) and not uri.endswith("/") and is_visible(root, uri, excluded):
                listing.files[uri] = entry
    except SystemFault as fault:
        if not listing.files:
            raise
        listing.unreadable[root] = str(fault).removesuffix(".")
    return listing


def shows_removals(root: str) -> bool:
    """An empty folder may be an absent mount. A bucket that cannot be listed raises."""
    if is_local(root):
        return not root.endswith("/") or folder.is_filled(root)
    next(backend(root).scan(root), None)
    return True


def head(uri: str) -> Entry | None:
    return backend(uri).head(uri)


def read(uri: str, most_mb: int) -> bytes:
    return b"".join(_chunks(uri, most_mb))


def sha256(uri: str, most_mb: int) -> str:
    hashed = hashlib.sha256()
    for chunk in _chunks(uri, most_mb):
        hashed.update(chunk)
    return hashed.hexdigest()


def _chunks(uri: str, most_mb: int) -> Iterator[bytes]:
    with backend(uri).opened(uri) as (size, chunks):
        if size > most_mb * 2**20:
            raise TooLarge(f"The file is over {most_mb} MB. Raise DOCMILL_MAX_FILE_MB.")
        yield from chunks
