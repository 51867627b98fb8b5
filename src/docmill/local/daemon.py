"""A detached server, known by a lock that it holds for life.

The kernel says who holds a POSIX lock and frees it at death, so there is no pid file to go stale:
a kill, a reboot or a reused pid cannot make another process look like ours.
"""

import fcntl
import os
import shutil
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from docmill.errors import Outage, Refused
from docmill.local.home import file_errors_explained

LOG_LIMIT_BYTES = 5_000_000
RUN_MARK = "\n----\n"  # keeps an earlier run's lines out of this one's error
START_SECONDS = 180
STOP_SECONDS = 60
KILL_SECONDS = 10


def wait_until(condition: Callable[[], bool], seconds: float) -> bool:
    started = time.monotonic()
    while not condition():
        if (waited := time.monotonic() - started) > seconds:
            return False
        # Postgres logs each try, which would bury its reports on a long recovery.
        time.sleep(max(0.02, waited / 50))
    return True


def _lock_holder(descriptor: int) -> int | None:
    # struct flock orders its fields differently on the two systems.
    if sys.platform == "darwin":
        query = struct.pack("qqihh", 0, 0, 0, fcntl.F_WRLCK, os.SEEK_SET)
        _, _, pid, kind, _ = struct.unpack("qqihh", fcntl.fcntl(descriptor, fcntl.F_GETLK, query))
    else:
        query = struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0)
        kind, _, _, _, pid = struct.unpack("hhqqi4x", fcntl.fcntl(descriptor, fcntl.F_GETLK, query))
    return None if kind == fcntl.F_UNLCK else int(pid)


@dataclass(frozen=True)
class Daemon:
    home: Path
    name: str
    stop_signal: signal.Signals

    @property
    def log(self) -> Path:
        return self.home / "logs" / f"{self.name}.log"

    @property
    def _life_lock(self) -> Path:
        return self.home / "run" / f"{self.name}.alive"

    def pid(self) -> int | None:
        """None when it is down; not positive when it runs in another container or host."""
        with (
            file_errors_explained(self.home),
            suppress(FileNotFoundError),
            self._life_lock.open("rb") as lock,
        ):
            return _lock_holder(lock.fileno())
        return None

    def alive(self) -> bool:
        return self.pid() is not None

    def run(
        self,
        command: Sequence[str | Path],
        env: Mapping[str, str],
        *,
        cwd: Path,
        user: str = "",
        stdin: str = "",
        detach: bool = False,
        pass_fds: Sequence[int] = (),
    ) -> None:
        """Run the server itself (`detach`) or one of its tools, with all output in the log."""
        launcher = [sys.executable, "-I", "-S", str(Path(__file__).with_name("launcher.py"))]
        self.log.parent.mkdir(exist_ok=True)
        self.trim_log()
        with self.log.open("ab", buffering=0) as log:
            log.write(RUN_MARK.encode())
            finished = subprocess.run(
                [*launcher, self._life_lock if detach else "", user, *command],
                input=stdin.encode() or None,
                stdin=None if stdin else subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=cwd,
                env=env,
                umask=0o077,
                pass_fds=pass_fds,
                start_new_session=True,
            )
        if finished.returncode:
            raise self.failure("could not be set up")

    def becomes_ready(self, ready: Callable[[], bool]) -> bool:
        """Wait for it to answer (True) or to exit (False)."""
        if not wait_until(lambda: not self.alive() or ready(), START_SECONDS):
            raise self.failure(
                f"did not answer in {START_SECONDS} s. After a crash it may still be recovering: "
                "run again to wait on, or stop it with `docmill down`"
            )
        return self.alive()

    def stop(self) -> bool:
        """Stop it, and say whether it was running."""
        if not self.alive():
            return False
        for number, seconds in (self.stop_signal, STOP_SECONDS), (signal.SIGKILL, KILL_SECONDS):
            self._signal(number)
            if wait_until(lambda: not self.alive(), seconds):
                return True
        raise self.failure("did not stop")

    def _signal(self, number: signal.Signals) -> None:
        pid = self.pid()
        if pid is None:
            return
        if pid <= 0:
            raise Refused(
                f"The {self.name} server of {self.home} runs in another container or on another "
                "host. Run `docmill down` there."
            )
        with suppress(ProcessLookupError):
            os.kill(pid, number)

    def trim_log(self) -> None:
        # Copied and cut in place, since the server keeps it open.
        with suppress(OSError):
            if self.log.stat().st_size > LOG_LIMIT_BYTES:
                shutil.copyfile(self.log, self.log.with_suffix(".old.log"))
                os.truncate(self.log, 0)

    def last_words(self) -> str:
        this_run = self.log.read_text(errors="replace").rpartition(RUN_MARK)[2]
        lines = this_run.strip().splitlines()
        return "\n".join(line[:300] for line in lines[-6:]) or "(nothing: it may have been killed)"

    def failure(self, what: str) -> Outage:
        return Outage(
            f"The embedded {self.name.capitalize()} {what}. Its log, {self.log}, ends:\n"
            f"{self.last_words()}"
        )
