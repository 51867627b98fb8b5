"""A home with default settings and folders of mixed documents, kept between benchmarks."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import corpora
from benchmarks.remote import remote_model

DOCMILL = Path(sys.executable).with_name("docmill")
DIMENSIONS = 384  # those of the default local model


@dataclass(frozen=True)
class Collection:
    """A folder, and the tenant that mirrors it."""

    folder: Path
    size: int

    @property
    def tenant(self) -> str:
        return self.folder.name

    def command(self, *arguments: str | Path) -> list[str | Path]:
        return [*arguments, "--tenant", self.tenant, "--json"]

    @property
    def ingest(self) -> list[str | Path]:
        return self.command("ingest", self.folder)

    def files(self, suffix: str) -> list[Path]:
        return sorted(self.folder.rglob(f"*{suffix}"))


@dataclass(frozen=True)
class Workbench:
    texts: Path
    work: Path

    @property
    def home(self) -> Path:
        return self.work / "home"

    def collection(self, size: int) -> Collection:
        folder, unfinished = self.work / f"documents-{size}", self.work / "unfinished"
        if not folder.exists():
            shutil.rmtree(unfinished, ignore_errors=True)
            corpora.make(self.texts, unfinished, size, mixed=True)
            unfinished.rename(folder)
        return Collection(folder, size)

    def indexed(self, size: int) -> Collection:
        collection = self.collection(size)
        docmill(*collection.ingest)
        return collection

    def warm_up(self) -> None:
        """Starts the servers and fetches the model, by ingesting one note."""
        note = self.work / "warm-up.md"
        note.write_text(f"# Warm-up\n\nThis note is new to the index: {uuid.uuid4()}.\n")
        docmill("ingest", note, "--tenant", "warm-up")


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("texts", type=Path, help="a folder of .txt files to take sentences from")
    parser.add_argument("work", type=Path, help="where the documents and the home are kept")
    parser.add_argument("--embedder", choices=["remote", "local"], default="remote")
    return parser


@contextmanager
def workbench(given: argparse.Namespace) -> Iterator[Workbench]:
    """Points this process and its children at the home. The servers stop at the end."""
    bench = Workbench(given.texts.resolve(), given.work.resolve())
    bench.work.mkdir(parents=True, exist_ok=True)
    os.chdir(bench.work)  # away from any docmill.toml
    for name in [name for name in os.environ if name.startswith(("DOCMILL_", "PREFECT_API_"))]:
        del os.environ[name]
    os.environ["DOCMILL_HOME"] = str(bench.home)
    with ExitStack() as stack:
        if given.embedder == "remote":
            os.environ.update(stack.enter_context(remote_model(DIMENSIONS)))
        stack.callback(docmill, "down")
        yield bench


def docmill(*arguments: str | Path) -> tuple[float, Any]:
    """Runs a command, which must succeed. Returns its seconds, and with --json its output."""
    started = time.perf_counter()
    done = subprocess.run([DOCMILL, *arguments], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"docmill {arguments[0]} exited {done.returncode}:\n{done.stderr[-4000:]}")
    return seconds, json.loads(done.stdout) if "--json" in arguments else None


def print_table(header: Sequence[str], *rows: Sequence[str]) -> None:
    for row in header, ["---"] * len(header), *rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
