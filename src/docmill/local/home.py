"""The home folder, and the private files and locks kept in it."""

import fcntl
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from docmill.errors import Refused


def prepare(home: Path) -> None:
    """Create the home, closed to other users: it holds documents' text and passwords."""
    with file_errors_explained(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        status = home.stat()
        # Root may take on a folder such as a container's volume, but not another user's state.
        owned = home / "run" if os.geteuid() == 0 else home
        if owned.exists() and owned.stat().st_uid != os.geteuid():
            raise Refused(
                f"The home {home} belongs to another user. Run docmill as that user, or set "
                "DOCMILL_HOME to a folder of your own (a new subfolder will do)."
            )
        if status.st_mode & stat.S_ISVTX:
            raise Refused(f"{home} is a shared folder. Set DOCMILL_HOME to a subfolder of it.")
        if status.st_mode & 0o077:
            home.chmod(0o700)


@contextmanager
def file_errors_explained(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Refused(
            f"Cannot use the home {home}: {error}. Fix that, or set DOCMILL_HOME to another folder."
        ) from error


@contextmanager
def locked(home: Path, name: str) -> Iterator[int]:
    """Exclude other processes and threads. A child given the descriptor outlives us holding it."""
    with _lock_file(home, name) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock


@contextmanager
def alone(home: Path, name: str) -> Iterator[bool]:
    """Like `locked`, but yields False at once where that would wait."""
    with _lock_file(home, name) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            first = False
        else:
            first = True
        yield first


def read(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8")
    except (FileNotFoundError, NotADirectoryError):
        return None


def write(path: Path, text: str) -> None:
    """Write a private file that is whole or absent, even after a power cut."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.new")
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file)
    draft.replace(path)


def secret(path: Path) -> str:
    """The password in this file, generated on first use. The caller holds a lock."""
    password = read(path)
    if password is None:
        password = secrets.token_hex(24)
        write(path, password)
    return password


@contextmanager
def _lock_file(home: Path, name: str) -> Iterator[int]:
    prepare(home)
    with file_errors_explained(home):
        (home / "run").mkdir(exist_ok=True)
        with (home / "run" / f"{name}.lock").open("a") as lock:
            try:
                yield lock.fileno()
            finally:
                # Closing is not enough: another thread may have forked meanwhile.
                fcntl.flock(lock, fcntl.LOCK_UN)
