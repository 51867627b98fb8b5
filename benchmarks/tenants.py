"""Adding a tenant and searching one, among ten tenants and among a thousand.

Give it a DOCMILL_HOME of its own. The timed tenants are ingested, one small document each; those
that make up the number are copies.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.grown import grow
from docmill import Docmill
from docmill.db import generations
from docmill.runtime import Runtime

FEW = 10
ADDED = 5
SEARCHES = 60
COMMANDS = 7
CLAUSES = 12
QUESTION = "When is the invoice for delivery 7 due?"


def median_ms(action: Callable[[int], object], times: int) -> float:
    seconds = []
    for number in range(times):
        started = time.perf_counter()
        action(number)
        seconds.append(time.perf_counter() - started)
    return 1_000 * statistics.median(seconds)


def add(mill: Docmill, folder: Path, tenant: str) -> None:
    file = folder / f"{tenant}.md"
    clauses = (
        f"# Delivery {n}\n\nThe invoice for delivery {n} to {tenant} is due in {n + 10} days."
        for n in range(CLAUSES)
    )
    file.write_text("\n\n".join(clauses))
    mill.ingest(file, tenant=tenant)


def measure(mill: Docmill, folder: Path, among: int) -> dict[str, float]:
    def tenant(number: int) -> str:
        return f"among-{among}-{number % ADDED}"

    def search(number: int) -> None:
        if not mill.search(QUESTION, tenant=tenant(number)).hits:
            raise SystemExit(f"Nothing was found in {tenant(number)}.")

    def reconnect(number: int) -> None:
        mill.close()
        search(number)

    def command(number: int) -> None:
        words = "-m", "docmill", "search", QUESTION, "--tenant", tenant(number)
        subprocess.run([sys.executable, *words], check=True, capture_output=True)

    add(mill, folder, f"warming-{among}")
    return {
        "Add a tenant and ingest its document": median_ms(
            lambda number: add(mill, folder, tenant(number)), ADDED
        ),
        "Search, warm process": median_ms(search, SEARCHES),
        "Search, new connection": median_ms(reconnect, SEARCHES),
        "`docmill search`, whole process": median_ms(command, COMMANDS),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenants", type=int, default=1_000)
    many = parser.parse_args().tenants
    with Docmill() as mill, tempfile.TemporaryDirectory() as scratch:
        runtime = Runtime(mill.settings)

        def count() -> int:
            with runtime.database.connection() as db:
                return len(generations.tenants(db))

        if count():
            raise SystemExit("This database has tenants already. Set DOCMILL_HOME to a new folder.")
        add(mill, Path(scratch), "seed")
        columns = []
        for among in FEW, many:
            for number in range(count(), among):
                grow(runtime, "seed", f"copy-{number}", CLAUSES)
            columns.append(measure(mill, Path(scratch), among))
    print(f"| Median ms | {FEW} tenants | {many:,} tenants | Ratio |\n|---|---|---|---|")
    for name, few in columns[0].items():
        print(f"| {name} | {few:.1f} | {columns[1][name]:.1f} | {columns[1][name] / few:.2f} |")


if __name__ == "__main__":
    main()
