"""What a command costs as a whole process, with its children and the servers it leans on."""

import contextlib
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import psutil

SAMPLE_SECONDS = 0.25
# Reading PSS walks page tables, so it is read only as often as this share of one core allows.
SAMPLER_SHARE = 0.02
IDLE_SHARE = 0.1
IDLE_SECONDS = 1.2  # longer than Prefect's recorder holds a batch
LONGEST_WAIT_SECONDS = 20

T = TypeVar("T")


@dataclass(frozen=True)
class Cost:
    wall_seconds: float
    cpu_seconds: float
    peak_mb: float
    # The command's family and the servers apart. Their peaks may come at different moments.
    own_cpu_seconds: float = 0
    own_peak_mb: float = 0
    servers_peak_mb: float = 0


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
        sampler = _Sampler([psutil.Process(child.pid)], servers)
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
        own_cpu = max(usage.ru_utime + usage.ru_stime, sum(sampler.cpu_seconds.values()))
        cpu = own_cpu + _cpu_seconds(servers) - servers_before
        output.seek(0)
        peak = sampler.peak_bytes or usage.ru_maxrss * 1024  # if it ended before any sample
        apart = (sampler.own_peak_bytes or peak) / 1e6, sampler.servers_peak_bytes / 1e6
        return Cost(wall, cpu, peak / 1e6, own_cpu, *apart), output.read()


def measure_call(call: Callable[[], T], servers: Sequence[psutil.Process]) -> tuple[Cost, T]:
    """The cost of work that `call` has done by processes that are already running."""
    before = _cpu_seconds(servers)
    sampler = _Sampler([], servers)
    sampler.start()
    started = time.perf_counter()
    answer = call()
    wall = time.perf_counter() - started
    sampler.finished.set()
    sampler.join()
    peak = max(sampler.peak_bytes, _resident_bytes(_families(servers)))
    return Cost(wall, _cpu_seconds(servers) - before, peak / 1e6), answer


def with_started(cost: Cost, servers: Sequence[psutil.Process]) -> Cost:
    """Adds the servers that a command started and left running, at their present size."""
    resident = _resident_bytes(_families(servers)) / 1e6
    cpu = cost.cpu_seconds + _cpu_seconds(servers)
    return Cost(cost.wall_seconds, cpu, cost.peak_mb + resident)


def wait_until_idle(servers: Sequence[psutil.Process]) -> None:
    deadline = time.monotonic() + LONGEST_WAIT_SECONDS
    while time.monotonic() < deadline:
        before = _cpu_seconds(servers)
        time.sleep(IDLE_SECONDS)
        if _cpu_seconds(servers) - before < IDLE_SHARE * IDLE_SECONDS:
            return
    print("The servers are still busy, which may slow the next run.", file=sys.stderr)


class _Sampler(threading.Thread):
    def __init__(self, own: Sequence[psutil.Process], servers: Sequence[psutil.Process]) -> None:
        super().__init__(daemon=True)
        self._own = own
        self._servers = servers
        self.finished = threading.Event()
        self.peak_bytes = self.own_peak_bytes = self.servers_peak_bytes = 0
        self.cpu_seconds: dict[int, float] = {}

    def run(self) -> None:
        started = time.monotonic()
        own: set[psutil.Process] = set()
        while not self.finished.wait(SAMPLE_SECONDS):
            if time.thread_time() < SAMPLER_SHARE * (time.monotonic() - started):
                own = _families(self._own)
                ours, theirs = map(_resident_bytes, [own, _families(self._servers) - own])
                self.peak_bytes = max(self.peak_bytes, ours + theirs)
                self.own_peak_bytes = max(self.own_peak_bytes, ours)
                self.servers_peak_bytes = max(self.servers_peak_bytes, theirs)
            for process in own:
                with contextlib.suppress(psutil.NoSuchProcess):
                    self.cpu_seconds[process.pid] = sum(process.cpu_times()[:2])


def _families(parents: Iterable[psutil.Process]) -> set[psutil.Process]:
    """`Process.children` would read the whole process table again for each parent."""
    children = defaultdict(list)
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.NoSuchProcess):
            children[process.ppid()].append(process)
    found = list(parents)
    for process in found:
        found += children.pop(process.pid, [])
    return set(found)


def _resident_bytes(processes: Iterable[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total


def _cpu_seconds(servers: Iterable[psutil.Process]) -> float:
    """Children that have ended, such as closed Postgres sessions, count through their parent."""
    total = 0.0
    for process in _families(servers):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total
