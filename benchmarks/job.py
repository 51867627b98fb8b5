"""The job that every pipeline is given, and what it reports."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psycopg
from psycopg import sql

from benchmarks.measure import Cost, servers_in, wait_until_idle


@dataclass(frozen=True, eq=False)
class Job:
    documents: Path
    work: Path
    conninfo: str
    remote: Mapping[str, str]
    """The variables that lead to the remote model. Empty for the local one."""

    @property
    def home(self) -> Path:
        return self.work / "home"

    @property
    def files(self) -> int:
        return len(list(self.documents.iterdir()))

    def connect(self, database: str = "postgres") -> psycopg.Connection:
        return psycopg.connect(self.conninfo, dbname=database, autocommit=True)

    def drop(self, database: str) -> None:
        self._administer("DROP DATABASE IF EXISTS {} WITH (FORCE)", database)

    def recreate(self, database: str, template: str = "template1") -> None:
        self.drop(database)
        self._administer("CREATE DATABASE {} TEMPLATE {}", database, template)

    def graphs(self, database: str) -> int:
        with self.connect(database) as connection:
            [(count,)] = connection.execute(
                """SELECT count(*) FROM pg_index JOIN pg_class ON oid = indexrelid
                   WHERE indisvalid AND relam = (SELECT oid FROM pg_am WHERE amname = 'hnsw')
                     AND reloptions @> '{m=16,ef_construction=200}'"""
            )
        return int(count)

    def check(self, name: str, files_with_rows: int, graphs: int) -> None:
        if files_with_rows != self.files or not graphs:
            raise SystemExit(
                f"{name} left the job undone: {files_with_rows} of {self.files} files have rows, "
                f"with {graphs} HNSW indexes."
            )

    def settle(self) -> None:
        """Lets the disk and the servers finish what earlier runs left them."""
        self._administer("CHECKPOINT")
        os.sync()
        wait_until_idle(servers_in(self.home))

    def _administer(self, statement: str, *names: str) -> None:
        with self.connect() as admin:
            admin.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))


@dataclass(frozen=True)
class Result:
    name: str
    cost: Cost
    rows: int | None = None
    """Only of a run that did the whole job."""


class Pipeline(Protocol):
    def prepare(self, job: Job) -> None:
        """Installs and downloads, untimed."""

    def run(self, job: Job) -> list[Result]: ...
