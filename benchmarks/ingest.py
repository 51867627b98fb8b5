"""Times docmill and its peers from process start to rows in pgvector with HNSW built (Linux)."""

import argparse
import os
import shutil
import sys
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks import docmill_run
from benchmarks.environments import WORK
from benchmarks.job import Job, Result
from benchmarks.peers import coco
from docmill.local import postgres

PEERS = [coco]


def main() -> None:
    options = _options()
    # A user's own settings would change the job, or point it at a real index.
    for name in [name for name in os.environ if name.startswith(("DOCMILL_", "PREFECT_API_"))]:
        del os.environ[name]
    work = options.work.resolve()
    documents = copy_sample(options.folder, options.sample, work / "benchmark-sample")
    os.chdir(work)
    pipelines = [docmill_run] if options.no_peer else [docmill_run, *PEERS]
    results: list[Result] = []
    try:
        job = Job(documents, work, postgres.ensure(work / "home"))
        for pipeline in pipelines:
            pipeline.prepare(job)
        for _ in range(options.runs):
            for pipeline in pipelines:
                for result in pipeline.run(job):
                    print(f"{result.name}: {result.cost.wall_seconds:.2f} s", file=sys.stderr)
                    results.append(result)
            pipelines.reverse()
    finally:
        docmill_run.stop(work / "home")
    print(f"{len(list(documents.iterdir()))} PDFs, medians of {options.runs} runs\n")
    print(table(results))


def copy_sample(folder: Path, size: int | None, target: Path) -> Path:
    """PDFs spread evenly over the folder's sorted names, so that a sample can be repeated."""
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() == ".pdf")
    if not files:
        raise SystemExit(f"{folder} holds no PDF.")
    if any(file.resolve().is_relative_to(target) for file in files):
        raise SystemExit(f"{target} is overwritten by each benchmark. Choose another --work.")
    size = min(size or len(files), len(files))
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for number in range(size):
        file = files[number * len(files) // size]
        shutil.copy2(file, target / f"{number}-{file.name}")
    return target


def table(results: list[Result]) -> str:
    by_name = defaultdict(list)
    for result in results:
        by_name[result.name].append(result)
    lines = ["| | Wall s | Range | CPU s | Peak MB | Rows |", "|---|---|---|---|---|---|"]
    for name, runs in by_name.items():
        walls = [run.cost.wall_seconds for run in runs]
        lines.append(
            f"| {name} | {median(walls):.2f} | {min(walls):.2f}-{max(walls):.2f}"
            f" | {median(run.cost.cpu_seconds for run in runs):.1f}"
            f" | {median(run.cost.peak_mb for run in runs):.0f} | {runs[0].rows or ''} |"
        )
    return "\n".join(lines)


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ingest", description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of PDFs")
    parser.add_argument("--sample", type=int, metavar="N", help="use only N of them")
    parser.add_argument("--runs", type=int, default=3, metavar="R")
    parser.add_argument("--no-peer", action="store_true", help="time docmill alone")
    parser.add_argument(
        "--work",
        type=Path,
        default=WORK,
        help="where the home and the peers' environments are kept",
    )
    return parser.parse_args()


if __name__ == "__main__":
    main()
