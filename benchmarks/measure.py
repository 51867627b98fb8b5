"""What a command costs as a whole process, with its children and the servers it leans on."""

import contextlib
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

# Reading PSS walks a process's page tables, so sampling faster would slow what is measured.
SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float


def servers_in(folder: Path) -> list[psutil.Process]:
    """The topmost processes that work in `folder` or below it, as docmill's servers do."""
    inside = {
        process.pid: process
        for process in psutil.process_iter(["cwd", "ppid"])
        if process.info["cwd"] and Path(process.info["cwd"]).is_relative_to(folder)
    }
    return [process for process in inside.values() if process.info["ppid"] not in inside]


def measure(
    command: Sequence[str | Path], env: Mapping[str, str], servers: Sequence[psutil.Process]
) -> tuple[Cost, str]:
    """Runs `command`, which must succeed, and returns its cost and standard output."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        servers_before = _cpu_seconds(servers)
        started = time.perf_counter()
        child = subprocess.Popen(command, env={**os.environ, **env}, stdout=output, stderr=errors)
        sampler = _Sampler(psutil.Process(child.pid), servers)
        sampler.start()
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        sampler.finished.set()
        sampler.join()
        if child.returncode:
            errors.seek(0)
            raise SystemExit(f"{command[0]} exited {child.returncode}:\n{errors.read()[-4000:]}")
        # The kernel's total leaves out workers that nobody waited for; the samples include them.
        cpu = max(usage.ru_utime + usage.ru_stime, sum(sampler.cpu_seconds.values()))
        cpu += _cpu_seconds(servers) - servers_before
        output.seek(0)
        return Cost(wall, cpu, sampler.peak_bytes / 1e6), output.read()


class _Sampler(threading.Thread):
    def __init__(self, command: psutil.Process, servers: Sequence[psutil.Process]) -> None:
        super().__init__(daemon=True)
        self._command = command
        self._servers = servers
        self.finished = threading.Event()
        self.peak_bytes = 0
        self.cpu_seconds: dict[int, float] = {}

    def run(self) -> None:
        while not self.finished.is_set():
            own = _families([self._command])
            resident = 0
            for process in own | _families(self._servers):
                with contextlib.suppress(psutil.NoSuchProcess):
                    resident += process.memory_full_info().pss
                    if process in own:
                        self.cpu_seconds[process.pid] = sum(process.cpu_times()[:2])
            self.peak_bytes = max(self.peak_bytes, resident)
            self.finished.wait(SAMPLE_SECONDS)


def _families(parents: Iterable[psutil.Process]) -> set[psutil.Process]:
    found = set()
    for parent in parents:
        with contextlib.suppress(psutil.NoSuchProcess):
            found |= {parent, *parent.children(recursive=True)}
    return found


def _cpu_seconds(servers: Iterable[psutil.Process]) -> float:
    """Children that have ended, such as closed Postgres sessions, count through their parent."""
    total = 0.0
    for process in _families(servers):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
