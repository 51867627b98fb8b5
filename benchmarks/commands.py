"""Every command and every HTTP route, timed on a small tenant and on a large one.

python -m benchmarks.commands TEXTS WORK [--sizes 15 15000]

Give it the WORK of benchmarks.growth, or it first ingests the large folder itself.
"""

import json
import secrets
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import typer.main

from benchmarks import routes
from benchmarks.serving import Server
from benchmarks.workbench import DOCMILL, Collection, docmill, options, print_table, workbench
from docmill.cli.commands import app
from docmill.db import ledger

QUESTIONS = 10


class Times:
    def __init__(self, sizes: list[int]) -> None:
        self.sizes = sizes
        self.seconds: dict[tuple[str, str], dict[int, list[float]]] = {}

    def note(self, size: int, name: str, how: str, seconds: float) -> None:
        self.seconds.setdefault((name, how), defaultdict(list))[size].append(seconds)

    def run(self, size: int, name: str, how: str, *arguments: str | Path) -> Any:
        seconds, output = docmill(*name.split(), *arguments)
        self.note(size, name, how, seconds)
        return output

    def show(self, title: str, expected: set[str]) -> None:
        print_table(
            [title, "Form", *(f"{size:,} documents, ms" for size in self.sizes)],
            *(
                [f"`{name}`", how, *(_median(by_size[size]) for size in self.sizes)]
                for (name, how), by_size in self.seconds.items()
            ),
        )
        if missed := expected - {name for name, _ in self.seconds}:
            sys.exit(f"Not timed: {', '.join(sorted(missed))}")


def command_names(group: Any, prefix: str = "") -> Iterator[str]:
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_names(command, f"{prefix}{name} ")
        else:
            yield f"{prefix}{name}"


def quick_commands(times: Times, collection: Collection) -> None:
    run, given = partial(times.run, collection.size), collection.command
    run("ingest", "nothing changed", *given(collection.folder))
    run("search", "", *given(routes.QUESTION))
    run("ask", "no chat model", *given(routes.QUESTION))
    run("status", "", "--tenant", collection.tenant)
    run("status", "`--json`, which lists every document", *given())
    run("show", "", *given(collection.files(".pdf")[0].name))
    run("migrate", "`--status`", *given("--status"))
    key = run("keys create", "", *given())["key"]
    run("keys list", "")
    run("keys revoke", "", key)


def slow_commands(times: Times, collection: Collection) -> None:
    run, given = partial(times.run, collection.size), collection.command
    new = collection.folder / f"note-{secrets.token_hex(4)}.md"
    try:
        new.write_text(f"# Note\n\nThis is {new.stem}, which is added and then erased.\n")
        run("ingest", "one new file", *given(collection.folder))
        run("rm", "one document", *given(new.name))
        run("ingest", "`--restore` of that one", *given(collection.folder, "--restore"))
        run("rm", "`--purge` of one document, not of the tenant", *given(new.name, "--purge"))
    finally:
        new.unlink()
    run("watch", "`--drain`, nothing changed", *given(collection.folder, "--drain"))
    run("retry", "no dead letters", *given())
    run("eval", f"{QUESTIONS} questions", *given(_questions(collection)))
    parsed = "--out", collection.folder.with_name("parsed")
    run("parse", "one subfolder, of at most 500 files", collection.folder / "0", *parsed)
    run("doctor", "")
    times.note(collection.size, "mcp", "from its start to a search's result", _mcp(collection))


def migration(times: Times, small: Collection) -> None:
    """Its time is that of embedding every block again, so the large tenant is spared."""
    for how, *arguments in (
        ("to another chunking; small tenant only", "--chunking", "recursive"),
        ("`--rollback`; small tenant only", "--rollback"),
        ("`--drop-old`; small tenant only", "--drop-old"),
    ):
        times.run(small.size, "migrate", how, *small.command(*arguments))


def _questions(collection: Collection) -> Path:
    path = collection.folder.with_suffix(".jsonl")
    files = (collection.files(".md") * QUESTIONS)[:QUESTIONS]
    asked = (
        {"question": file.read_text().splitlines()[0], "document": file.name} for file in files
    )
    path.write_text("\n".join(map(json.dumps, asked)))
    return path


def _mcp(collection: Collection) -> float:
    client = {"name": "benchmark", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    search = {"name": "search", "arguments": {"query": routes.QUESTION}}
    messages: list[dict[str, Any]] = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": search},
    ]
    command, pipe = [str(DOCMILL), "mcp", "--tenant", collection.tenant], subprocess.PIPE
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdin
        assert server.stdout
        for message in messages:
            print(json.dumps(message | {"jsonrpc": "2.0"}), file=server.stdin, flush=True)
            if "id" in message and json.loads(server.stdout.readline())["result"].get("isError"):
                sys.exit(f"The MCP server refused {message['method']}.")
        return time.perf_counter() - started


def _median(seconds: list[float]) -> str:
    return f"{1000 * statistics.median(seconds):,.0f}" if seconds else "–"


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--sizes", type=int, nargs=2, default=[15, 15_000])
    parser.add_argument("--repeats", type=int, default=3, help="of routes and quick commands")
    given = parser.parse_args()
    commands, calls = Times(given.sizes), Times(given.sizes)
    with workbench(given) as bench:
        bench.warm_up()
        small, large = collections = [bench.indexed(size) for size in given.sizes]
        for collection in collections:
            for _ in range(given.repeats):
                quick_commands(commands, collection)
            slow_commands(commands, collection)
        migration(commands, small)
        started = time.perf_counter()
        with Server() as server:
            once = "for all tenants at once"
            commands.note(
                large.size, "serve", f"until ready, {once}", time.perf_counter() - started
            )
            for collection in collections * given.repeats:
                pdf = ledger.document_id(collection.tenant, collection.files(".pdf")[0].as_uri())
                with server.client(collection.tenant) as client:
                    tour = routes.Tour(client, partial(calls.note, collection.size))
                    tour.write()
                    tour.read(str(pdf))
                    offered = routes.in_schema(client)
            server.stop()
            commands.run(large.size, "deploy", f"`--pool`, {once}", "--pool", "benchmark")
            commands.run(large.size, "down", once)
    commands.show("Command", set(command_names(typer.main.get_command(app))))
    calls.show("Route", offered)


if __name__ == "__main__":
    main()
