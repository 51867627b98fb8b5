"""Postgres's files: its programs, its data folder and its configuration."""

import logging
import os
import pwd
import shutil
import sys
from pathlib import Path

from docmill.errors import Refused
from docmill.local import conda
from docmill.local.daemon import Daemon
from docmill.local.home import secret, write

log = logging.getLogger("docmill")

PACKAGES = ("postgresql 18.*", "pgvector >=0.8.1")
SUPERUSER = "postgres"
DATABASE = "docmill"
PORT = 5432  # only names the socket file
SOCKET_NAME = f".s.PGSQL.{PORT}"

# The user's PG* variables, locale and library paths must not reach the server.
ENVIRONMENT = {"PATH": os.defpath, "LC_ALL": "C"}

SETTINGS = """\
# Rewritten at each start. Change a setting with ALTER SYSTEM.
listen_addresses = ''
unix_socket_permissions = 0700
max_connections = 200
shared_buffers = 256MB
work_mem = 16MB
maintenance_work_mem = 256MB
max_wal_size = 4GB
checkpoint_timeout = 15min
random_page_cost = 1.1
jit = off
timezone = GMT
# Passwords are long and random, so stretching them would only slow each connection.
scram_iterations = 1
# Errors, their details and statements can all quote a document. LOG ranks above ERROR here.
log_min_messages = log
log_min_error_statement = panic
log_error_verbosity = terse
log_parameter_max_length = 0
log_checkpoints = off
"""
# Parallel index builds share maintenance_work_mem, but a container's /dev/shm has only 64 MB.
LINUX_SETTINGS = "dynamic_shared_memory_type = sysv\n"

ACCESS_RULES = """\
local prefect prefect scram-sha-256
local all prefect reject
local all all scram-sha-256
"""


def data_folder(home: Path) -> Path:
    return home / "postgres" / "data"


def password_file(home: Path) -> Path:
    return home / "postgres" / "password"


def server_user() -> str:
    """Whom Postgres runs as, since it refuses root. Empty for the current user."""
    if os.geteuid() != 0:
        return ""
    if sys.platform != "linux":
        raise Refused(
            "Postgres does not run as root. Run docmill without sudo, or set DOCMILL_DATABASE_URL."
        )
    return "nobody"


def prepare(server: Daemon, lock: int, socket_folder: Path) -> list[str | Path]:
    """Install, initialise and configure as needed; return the command that runs the server."""
    data = data_folder(server.home)
    programs = conda.ensure(server.home, "postgres", PACKAGES) / "bin"
    if not data.exists():
        _initialise(server, programs, data, lock)
    _hand_over(data)
    write(data / "postgresql.conf", SETTINGS + (LINUX_SETTINGS if sys.platform == "linux" else ""))
    write(data / "pg_hba.conf", ACCESS_RULES)
    # Our own lock shows that no server runs, whereas Postgres would trust a reused pid in these.
    # It still finds a killed server's backends, by their shared memory.
    (data / "postmaster.pid").unlink(missing_ok=True)
    (socket_folder / f"{SOCKET_NAME}.lock").unlink(missing_ok=True)
    address: list[str | Path] = ["-k", socket_folder, "-p", str(PORT)]
    return [programs / "postgres", "-D", data, *address, *_extension_options(programs)]


def password(home: Path) -> str:
    file = password_file(home)
    if data_folder(home).exists() and not file.exists():
        raise Refused(
            f"{file} is missing. Restore it, or delete {file.parent} and ingest everything again."
        )
    return secret(file)


def _initialise(server: Daemon, programs: Path, data: Path, lock: int) -> None:
    # initdb puts its own path between double quotes in shell commands.
    if set(str(programs)) & set('"$`\\\n'):
        raise Refused(
            f"Postgres cannot be set up in {server.home}. Set DOCMILL_HOME to a path with no "
            "double quote, dollar sign, backtick, backslash or line break."
        )
    log.info("Creating the database...")
    draft = data.with_name("data.new")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    _hand_over(draft)

    def run(*command: str | Path, stdin: str = "") -> None:
        # The tool holds the lock too: if we are killed, the next command waits for it to end.
        server.run(
            command, ENVIRONMENT, cwd=draft, user=server_user(), stdin=stdin, pass_fds=[lock]
        )

    run(
        programs / "initdb",
        f"--pgdata={draft}",
        f"--username={SUPERUSER}",
        f"--pwfile={password_file(server.home)}",
        "--auth=scram-sha-256",
        "--encoding=UTF8",
        "--locale=C",
        "--locale-provider=builtin",
        "--builtin-locale=C.UTF-8",
        "--set=scram_iterations=1",
        "--no-instructions",
        *_extension_options(programs),
    )
    run(
        *(programs / "postgres", "--single", "-D", draft, "-c", "exit_on_error=on", "postgres"),
        stdin=f"CREATE DATABASE {DATABASE}\n",
    )
    draft.rename(data)


def _extension_options(programs: Path) -> list[str]:
    """Postgres loads no extension from the relative path that stands in for a long prefix."""
    prefix = programs.parent
    if conda.fits(prefix):
        return []
    libraries, controls = prefix / "lib", prefix / "share"
    return ["-c", f"dynamic_library_path={libraries}", "-c", f"extension_control_path={controls}"]


def _hand_over(folder: Path) -> None:
    """Postgres insists on owning its data folder, and on that being private."""
    if user := server_user():
        try:
            account = pwd.getpwnam(user)
        except KeyError:
            raise Refused(
                f"Postgres does not run as root, and there is no user {user} to run it as. "
                "Add one, or run docmill as an ordinary user."
            ) from None
        os.chown(folder, account.pw_uid, account.pw_gid)
    folder.chmod(0o700)
