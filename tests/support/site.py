"""A folder of documents and its index, as the tests drive them."""

import json
import random
import subprocess
import sys
import time
from contextlib import ExitStack

import httpx
import psycopg

from docmill import Docmill
from docmill.local import prefect_server

WORDS = """account agreement amount annual audit board budget claim clause contract cost customer
data deadline delivery employee equipment fee insurance invoice liability licence meeting notice
office order payment period policy price property quality record report review risk safety salary
schedule security service site staff supplier system tax term training travel warranty""".split()  # noqa: SIM905


def prose(seed, paragraphs=1):
    chance = random.Random(seed)

    def sentence():
        return " ".join(chance.choices(WORDS, k=chance.randint(8, 18))).capitalize() + "."

    return "\n\n".join(
        " ".join(sentence() for _ in range(chance.randint(2, 6))) for _ in range(paragraphs)
    )


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return result


class Site(ExitStack):
    def __init__(self, folder, embedder):
        super().__init__()
        self.folder, self.embedder = folder, embedder
        folder.mkdir()
        self.mill = self.with_settings()

    def with_settings(self, **overrides):
        self.mill = self.enter_context(Docmill(**overrides))
        return self.mill

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def ingest(self, below="", **options):
        return self.mill.ingest(self.folder / below, **options)

    def found(self, word, **caller):
        """The documents whose hits hold this word."""
        hits = self.mill.search(word, 50, **caller).hits
        return sorted({hit.document for hit in hits if word in hit.text})

    def documents(self, **caller):
        return {d.document: d for d in self.mill.status(**caller).documents}

    def blocks(self):
        return [b for name in self.documents() for b in self.mill.show(name).blocks]

    def sql(self, query, values=None):
        with psycopg.connect(self.mill.settings.database_url, autocommit=True) as connection:
            cursor = connection.execute(query, values)
            return cursor.fetchall() if cursor.description else None

    def traces(self, word):
        """The tables and stored files that hold this word, which is given in lower case."""
        tables = self.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'docmill'")
        query = "SELECT 1 FROM docmill.{} t WHERE t::text ILIKE %s"
        files = [path for path in (self.folder.parent / "store").rglob("*") if path.is_file()]
        return [table for (table,) in tables if self.sql(query.format(table), [f"%{word}%"])] + [
            path.name for path in files if word.encode() in path.read_bytes().lower()
        ]

    def start(self, *arguments):
        """A command that the test may kill. It is killed anyway when the test ends."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "docmill", *map(str, arguments)]
        process = self.enter_context(subprocess.Popen(command, text=True, **pipes))
        self.callback(process.kill)
        return process

    def command(self, *arguments, stdin=""):
        process = self.start(*arguments)
        output, errors = process.communicate(stdin, timeout=180)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def json(self, *arguments):
        result = self.command(*arguments, "--json")
        return result.returncode, json.loads(result.stdout)

    def prefect(self, path, body=None):
        server = prefect_server.running(self.mill.settings.home)
        method = "GET" if body is None else "POST"
        auth = tuple(server.auth.split(":"))
        reply = httpx.request(method, f"{server.api_url}/{path}", json=body, auth=auth)
        return reply.raise_for_status().json()

    def of_run(self, kind, report):
        """A run's task_runs, artifacts or logs, as the Prefect server has them."""
        ids = {"any_": [report.run_url.rpartition("/")[2]]}
        by = {"logs": {"flow_run_id": ids}} if kind == "logs" else {"flow_runs": {"id": ids}}
        return self.prefect(f"{kind}/filter", by)

    def tasks(self, report, count):
        """The run's tasks by name, once the server has recorded them all as ended."""

        def ended():
            runs = self.of_run("task_runs", report)
            runs = [run for run in runs if run["state_type"] in ("COMPLETED", "FAILED")]
            return len(runs) >= count and {run["name"]: run for run in runs}

        return eventually(ended)
