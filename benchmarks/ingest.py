"""Times docmill and its peers from process start to rows in pgvector with HNSW built (Linux)."""

import argparse
import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

from benchmarks import chart, docmill_run, medians
from benchmarks.environments import WORK
from benchmarks.job import Job, Pipeline
from benchmarks.peers.runner import PEERS
from benchmarks.remote import remote_model
from docmill.local import postgres

PIPELINES: dict[str, Pipeline] = {**docmill_run.RUNS, **PEERS}
SUFFIXES = {".pdf", ".md", ".txt"}
# A user's own settings would change the job, or point it at a real index or vendor.
OWN_SETTINGS = ("DOCMILL_", "PREFECT_API_", "OPENAI_", "LANGCHAIN_", "LANGSMITH_", "NLTK_DATA")


def main() -> None:
    options = _options()
    for name in [name for name in os.environ if name.startswith(OWN_SETTINGS)]:
        del os.environ[name]
    work = options.work.resolve()
    results = (options.results or work / "results.json").resolve()
    results.parent.mkdir(parents=True, exist_ok=True)
    label = options.label or options.folder.resolve().name
    documents = copy_sample(options.folder, options.sample, work / "benchmark-sample")
    os.chdir(work)
    try:
        with ExitStack() as stack:
            remote = stack.enter_context(remote_model()) if options.embedder == "remote" else {}
            job = Job(documents, work, postgres.ensure(work / "home"), remote)
            workload = f"{label}, {job.files:,} files, {options.embedder} model"
            _compare(job, _chosen(options), options.runs, workload, results)
    finally:
        docmill_run.stop(work / "home")
    chart.publish(results, results.with_suffix(".svg"))
    print(f"Wrote {results} and {results.with_suffix('.svg')}.", file=sys.stderr)


def _compare(job: Job, pipelines: list[Pipeline], runs: int, workload: str, results: Path) -> None:
    for pipeline in pipelines:
        pipeline.prepare(job)
    for turn in range(runs):
        for pipeline in reversed(pipelines) if turn % 2 else pipelines:
            for result in pipeline.run(job):
                print(f"{result.name}: {result.cost.wall_seconds:.2f} s", file=sys.stderr)
                medians.record(results, workload, result)


def _chosen(options: argparse.Namespace) -> list[Pipeline]:
    names = options.only or [name for name in PIPELINES if name != "docmill-cold"]
    if options.cold:
        names = [*names, "docmill-cold"]
    if options.embedder == "local":  # with which the tuned CocoIndex is the stock one
        names = ["cocoindex" if name == "cocoindex-tuned" else name for name in names]
    return [PIPELINES[name] for name in dict.fromkeys(names)]


def copy_sample(folder: Path, size: int | None, target: Path) -> Path:
    """Files spread evenly over the folder's sorted names, so that a sample can be repeated."""
    files = sorted(f for f in folder.rglob("*") if f.suffix.lower() in SUFFIXES and f.is_file())
    if not files:
        raise SystemExit(f"{folder} holds no PDF, Markdown or text file.")
    if any(file.resolve().is_relative_to(target) for file in files):
        raise SystemExit(f"{target} is overwritten by each benchmark. Choose another --work.")
    size = min(size or len(files), len(files))
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for number in range(size):
        file = files[number * len(files) // size]
        shutil.copy2(file, target / f"{number}-{file.stem}{file.suffix.lower()}")
    return target


def _positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be 1 or more")
    return number


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ingest", description=__doc__)
    add = parser.add_argument
    add("folder", type=Path, help="a folder of PDF, Markdown and text files")
    add("--sample", type=_positive, metavar="N", help="use only N of them")
    add("--runs", type=_positive, default=3, metavar="R")
    add("--embedder", choices=["local", "remote"], default="local")
    add("--only", action="append", choices=list(PIPELINES), help="may be repeated")
    add("--cold", action="store_true", help="also time docmill with its services down")
    add("--label", help="the workload's name; by default the folder's")
    add("--results", type=Path, help="the JSON file to add to; the chart is written beside it")
    add("--work", type=Path, default=WORK, help="holds a docmill home, wiped by each benchmark")
    return parser.parse_args()


if __name__ == "__main__":
    main()
