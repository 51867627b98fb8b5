"""Installs a peer, times its script on a new database, and checks that it did the whole job."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict
from tokenizers import Tokenizer

from benchmarks import remote
from benchmarks.environments import environment
from benchmarks.job import Job, Result
from benchmarks.measure import measure, servers_in
from benchmarks.peers.requirements import REQUIREMENTS
from docmill.embed import hub

DATABASE = "peer"
MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = {"config.json", "onnx/model.onnx", "tokenizer.json", "tokenizer_config.json"}
MODEL_TOKENS = 256
MODEL_DIMENSIONS = 384
OFFLINE = {
    "COCOINDEX_DISABLE_USAGE_TRACKING": "1",
    "DO_NOT_TRACK": "1",
    "HAYSTACK_TELEMETRY_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_LOCAL_AUTOROUTER_PRESETS": "True",
    "LITELLM_LOCAL_BLOG_POSTS": "True",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_POLICY_TEMPLATES": "True",
    "ORT_DISABLE_TELEMETRY": "1",
}


@dataclass(frozen=True)
class Peer:
    name: str
    environment: str
    script: str
    rows_query: str
    """Selects the file and the text of every row that has a vector."""
    arguments: tuple[str, ...] = ()
    incremental: bool = False

    def prepare(self, job: Job) -> None:
        self._python(job)
        _model(job)

    def run(self, job: Job) -> list[Result]:
        state = job.work / self.environment / "state"
        shutil.rmtree(state, ignore_errors=True)
        job.recreate(DATABASE)
        with job.connect(DATABASE) as database:
            database.execute("CREATE EXTENSION vector")
        script = Path(__file__).with_name(self.script)
        command: list[str | Path] = [self._python(job), script, *self.arguments]
        env = {**_variables(job), "COCOINDEX_DB": str(state)}
        postgres = servers_in(job.home / "postgres")
        job.settle()
        results = [Result(self.name, measure(command, env, postgres)[0], self._checked_rows(job))]
        if self.incremental:
            job.settle()
            results.append(Result(f"{self.name}, unchanged", measure(command, env, postgres)[0]))
        job.drop(DATABASE)
        return results

    def _python(self, job: Job) -> Path:
        return environment(job.work / self.environment, REQUIREMENTS[self.environment])

    def _checked_rows(self, job: Job) -> int:
        """Most peers exit 0 after a file fails."""
        with job.connect(DATABASE) as database:
            rows = database.execute(f"{self.rows_query} WHERE embedding IS NOT NULL").fetchall()
        job.check(self.name, len({file for file, _ in rows}), job.graphs(DATABASE))
        if not job.remote:
            tokenizer = Tokenizer.from_file(str(_model(job) / "tokenizer.json")).compile()
            if cut := sum(len(tokenizer.encode(text).ids) > MODEL_TOKENS for _, text in rows):
                print(f"{self.name}: the model cut {cut} chunks short.", file=sys.stderr)
        return len(rows)


_COCOINDEX = ("cocoindex", "coco_app.py", "SELECT file, text FROM chunks")
PEERS = {
    "cocoindex": Peer("CocoIndex", *_COCOINDEX, incremental=True),
    "cocoindex-tuned": Peer("CocoIndex, tuned", *_COCOINDEX, ("--tuned",)),
    "langchain": Peer(
        "LangChain",
        "langchain",
        "langchain_app.py",
        "SELECT langchain_metadata->>'source', content FROM chunks",
    ),
    "haystack": Peer(
        "Haystack", "haystack", "haystack_app.py", "SELECT meta->>'file_path', content FROM chunks"
    ),
    "llamaindex": Peer(
        "LlamaIndex",
        "llamaindex",
        "llamaindex_app.py",
        "SELECT metadata_->>'file_name', text FROM data_chunks",
    ),
}


def _variables(job: Job) -> dict[str, str]:
    server = conninfo_to_dict(job.conninfo)
    connection = {key: server[key] for key in ("host", "port", "user", "password")}
    return {
        **OFFLINE,
        **job.remote,
        "BENCHMARK_CONNECTION": json.dumps({**connection, "database": DATABASE}),
        "BENCHMARK_DIMENSIONS": str(remote.DIMENSIONS if job.remote else MODEL_DIMENSIONS),
        "BENCHMARK_DOCUMENTS": str(job.documents),
        "BENCHMARK_MODEL": str(_model(job)),
    }


def _model(job: Job) -> Path:
    return hub.stored(MODEL, job.work / "models", _lay_out_for_fastembed)


def _lay_out_for_fastembed(repository: str, folder: Path) -> None:
    """Full-precision weights, as fastembed ships them, cut at the length that docmill reads."""
    hub.download(repository, folder, MODEL_FILES.intersection)
    (folder / "onnx" / "model.onnx").rename(folder / "model.onnx")
    changes: dict[str, dict[str, int | None]] = {
        "tokenizer_config.json": {"model_max_length": MODEL_TOKENS},
        # So that it can count tokens too. fastembed sets both of these for itself.
        "tokenizer.json": {"truncation": None, "padding": None},
    }
    for name, change in changes.items():
        file = folder / name
        file.write_text(json.dumps(json.loads(file.read_bytes()) | change))
