"""Installs and runs the CocoIndex pipeline of `coco_app.py`."""

import json
import shutil
from pathlib import Path

import psycopg
from psycopg.conninfo import conninfo_to_dict

from benchmarks.environments import environment
from benchmarks.job import Job, Result
from benchmarks.measure import measure, servers_in
from docmill.embed import hub

REQUIREMENTS = [
    "asyncpg==0.32.0",
    "cocoindex[postgres]==1.0.26",
    "fastembed==0.10.1",
    "onnxruntime==1.32.0",
    "pgvector==0.5.1",
    "pymupdf==2.2",
]
APP = Path(__file__).with_name("coco_app.py")
DATABASE = "cocoindex_benchmark"
MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = {"config.json", "onnx/model.onnx", "tokenizer.json", "tokenizer_config.json"}
MODEL_TOKENS = 256


def prepare(job: Job) -> None:
    environment(job.work / "cocoindex", REQUIREMENTS)
    _model(job)


def run(job: Job) -> list[Result]:
    folder = job.work / "cocoindex"
    shutil.rmtree(folder / "state", ignore_errors=True)
    with psycopg.connect(job.conninfo, autocommit=True) as admin:
        admin.execute(f"DROP DATABASE IF EXISTS {DATABASE}")
        admin.execute(f"CREATE DATABASE {DATABASE}")
    server = conninfo_to_dict(job.conninfo)
    connection = {key: server[key] for key in ("host", "port", "user", "password")}
    env = {
        "BENCHMARK_CONNECTION": json.dumps({**connection, "database": DATABASE}),
        "BENCHMARK_DOCUMENTS": str(job.documents),
        "BENCHMARK_MODEL": str(_model(job)),
        "COCOINDEX_DB": str(folder / "state"),
        "COCOINDEX_DISABLE_USAGE_TRACKING": "1",
        "HF_HUB_OFFLINE": "1",
    }
    with psycopg.connect(job.conninfo, dbname=DATABASE, autocommit=True) as database:
        database.execute("CREATE EXTENSION vector")
        postgres = servers_in(job.home / "postgres")
        cost, _ = measure([folder / "venv" / "bin" / "python", APP], env, postgres)
        [(rows, files, graphs)] = database.execute(
            "SELECT count(*), count(DISTINCT file),"
            " (SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%') FROM chunks"
        )
    # CocoIndex exits 0 after a file fails.
    if files != len(list(job.documents.iterdir())) or not graphs:
        raise SystemExit(f"CocoIndex left the job undone: {files} files, {graphs} HNSW indexes.")
    return [Result("CocoIndex", cost, rows)]


def _model(job: Job) -> Path:
    return hub.stored(MODEL, job.work / "cocoindex" / "models", _lay_out_for_fastembed)


def _lay_out_for_fastembed(repository: str, folder: Path) -> None:
    """Full-precision weights, as fastembed ships them, cut at the length that docmill reads."""
    hub.download(repository, folder, MODEL_FILES.intersection)
    (folder / "onnx" / "model.onnx").rename(folder / "model.onnx")
    config = folder / "tokenizer_config.json"
    settings = json.loads(config.read_text())
    config.write_text(json.dumps({**settings, "model_max_length": MODEL_TOKENS}))
