"""How an ingest grows with its folder, and how soon one change in a large folder is found.

python -m benchmarks.growth TEXTS WORK [--sizes 1500 15000] [--parts growth unchanged ...]
"""

import json
import secrets
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks.measure import Cost, measure, servers_in
from benchmarks.workbench import (
    DOCMILL,
    Collection,
    Workbench,
    docmill,
    options,
    print_table,
    workbench,
)
from docmill import Docmill
from docmill.db import ledger
from docmill.runtime import Runtime
from docmill.settings import load_settings

PARTS = ["growth", "unchanged", "changed", "watch"]
REPEATS = 5
LONGEST_WAIT = 120
POLL_SECONDS = 0.02
# Long enough for a file's fingerprint to be trusted, and for the last run to be over.
PAUSE_SECONDS = 2.5

Row = tuple[str, list[float], str]
"""What was timed, its seconds, and its bar."""


def growth(bench: Workbench, sizes: list[int]) -> None:
    collections = [bench.collection(size) for size in sizes]
    docmill("down")
    shutil.rmtree(bench.home, ignore_errors=True)
    small, large = (_first_ingest(bench, collection) for collection in collections)
    figures: list[tuple[str, Callable[[Cost], float], str]] = [
        ("Wall, s", lambda cost: cost.wall_seconds, "11"),
        ("CPU, s", lambda cost: cost.cpu_seconds, ""),
        ("CPU of the command, s", lambda cost: cost.own_cpu_seconds, ""),
        ("CPU of the servers, s", lambda cost: cost.cpu_seconds - cost.own_cpu_seconds, ""),
        ("Peak memory, MB", lambda cost: cost.peak_mb, "1.3"),
        ("Peak of the command, MB", lambda cost: cost.own_peak_mb, ""),
        ("Peak of the servers, MB", lambda cost: cost.servers_peak_mb, ""),
    ]
    print_table(
        ["First ingest", *(f"{size:,} documents" for size in sizes), "Ratio", "Bar"],
        *(
            [name, f"{of(small):,.1f}", f"{of(large):,.1f}", f"{of(large) / of(small):.2f}", bar]
            for name, of, bar in figures
        ),
    )


def unchanged(collection: Collection) -> list[Row]:
    runs = [docmill(*collection.ingest) for _ in range(REPEATS)]
    if any(report["unchanged"] != collection.size for _, report in runs):
        sys.exit("The unchanged ingest did work again.")
    return [("Unchanged `ingest`", [seconds for seconds, _ in runs], "1")]


def changed(collection: Collection) -> list[Row]:
    searchable: list[float] = []
    whole = []
    with ThreadPoolExecutor(1) as background:
        for file in _files_to_change(collection):
            with _changing(collection, file, searchable) as wait:
                run = background.submit(docmill, *collection.ingest)
                wait()
                seconds, report = run.result()
            if report["indexed"] != 1:
                sys.exit(f"One file was changed, but the ingest says {report}")
            whole.append(seconds)
    return [
        ("One changed file by `ingest`, until searchable", searchable, "4"),
        ("One changed file by `ingest`, until it exits", whole, ""),
    ]


def watch(collection: Collection) -> list[Row]:
    searchable: list[float] = []
    command = [DOCMILL, *collection.command("watch", collection.folder)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        try:
            assert watcher.stderr
            if not any(line.startswith(b"Watching") for line in watcher.stderr):
                sys.exit("The watch did not start.")
            for file in _files_to_change(collection):
                with _changing(collection, file, searchable) as wait:
                    wait()
        finally:
            watcher.terminate()
            watcher.communicate()
    return [("One changed file under `watch`, until searchable", searchable, "1")]


def _first_ingest(bench: Workbench, collection: Collection) -> Cost:
    docmill("down")  # so that each size finds the servers' memory fresh
    bench.warm_up()
    cost, output = measure([DOCMILL, *collection.ingest], {}, servers_in(bench.home))
    if (report := json.loads(output))["indexed"] != collection.size:
        sys.exit(f"The ingest did not do the whole job: {report}")
    return cost


def _files_to_change(collection: Collection) -> list[Path]:
    files = collection.files(".md")
    return [files[turn * len(files) // REPEATS] for turn in range(REPEATS)]


@contextmanager
def _changing(
    collection: Collection, file: Path, seconds: list[float]
) -> Iterator[Callable[[], None]]:
    """Adds a sentence, and yields what waits for it and notes the time since the write.

    Searching in a loop would take a core from the work. So the ledger is asked for the commit
    that makes the version live, and a search afterwards must find the new word.
    """
    word, document = (
        f"w{secrets.token_hex(6)}",
        ledger.document_id(collection.tenant, file.as_uri()),
    )
    time.sleep(PAUSE_SECONDS)
    with closing(Runtime(load_settings())) as runtime, runtime.database.connection() as connection:

        def live_version() -> object:
            query = "SELECT live_version FROM docmill.documents WHERE id = %s"
            return connection.execute(query, [document]).fetchone()

        def wait() -> None:
            while live_version() == before:
                if time.perf_counter() - started > LONGEST_WAIT:
                    sys.exit(f"{file} was never indexed.")
                time.sleep(POLL_SECONDS)
            seconds.append(time.perf_counter() - started)

        before, started = live_version(), time.perf_counter()
        file.write_text(f"{file.read_text()}\nThe reference of this amendment is {word}.\n")
        yield wait
    with Docmill() as mill:
        hits = mill.search(word, tenant=collection.tenant, mode="keyword").hits
    if not any(word in hit.text for hit in hits):
        sys.exit(f"{file} is indexed, but its new word was not found.")


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[1_500, 15_000])
    parser.add_argument(
        "--parts", nargs="+", choices=PARTS, default=PARTS, help="`growth` empties WORK/home first"
    )
    given = parser.parse_args()
    with workbench(given) as bench:
        if "growth" in given.parts:
            growth(bench, given.sizes)
        if parts := [part for part in (unchanged, changed, watch) if part.__name__ in given.parts]:
            bench.warm_up()
            large = bench.indexed(given.sizes[1])
            print_table(
                [f"Among {large.size:,} files", f"Median of {REPEATS}, s", "Worst, s", "Bar, s"],
                *(
                    [name, f"{statistics.median(seconds):.2f}", f"{max(seconds):.2f}", bar]
                    for part in parts
                    for name, seconds, bar in part(large)
                ),
            )


if __name__ == "__main__":
    main()
