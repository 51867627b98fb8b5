import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import psycopg
import pytest

from docmill.errors import Outage, Refused
from docmill.local import conda, daemon, postgres, prefect_server, services
from docmill.local.daemon import wait_until
from docmill.local.home import prepare

ENSURE = """
import sys, pathlib
from docmill.local import postgres
print(postgres.ensure(pathlib.Path(sys.argv[1])))
"""
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def command(home, before=(), then=""):
    arguments = [*before, sys.executable, "-c", ENSURE + then, home]
    return subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True, start_new_session=True)


def ask(home, query):
    with psycopg.connect(postgres.ensure(home)) as db:
        cursor = db.execute(query)
        return cursor.fetchone() if cursor.description else None


@pytest.fixture(scope="module")
def home(make_home):
    home = make_home()
    ask(home, "CREATE EXTENSION vector; CREATE TABLE kept AS SELECT 42 AS answer")
    return home


def test_it_has_pgvector_and_unicode_and_no_tcp(home):
    query = "SELECT '[3,4]'::vector <-> '[0,0]', upper('é'), current_setting('listen_addresses')"
    assert ask(home, query) == (5, "É", "")


def test_a_login_needs_the_password(home):
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(postgres.ensure(home), password="guess")
    assert (home / "postgres" / "password").stat().st_mode & 0o777 == 0o600


def test_the_users_libpq_variables_change_nothing(home, monkeypatch):
    for name, value in {"PGHOSTADDR": "127.0.0.1", "PGPORT": "1", "PGSSLMODE": "require"}.items():
        monkeypatch.setenv(name, value)
    assert ask(home, "SELECT inet_server_addr()") == (None,)


def test_finding_it_up_imports_nothing_heavy(home):
    postgres.ensure(home)
    then = "import docmill.local.services; print(*sys.modules)"
    modules = set(command(home, then=then).communicate()[0].split())
    assert "docmill.local.prefect_server" in modules
    assert not modules & {"rattler", "prefect", "httpx", "psycopg"}


def test_the_log_quotes_no_data_and_is_trimmed(home):
    log = postgres.daemon(home).log
    with pytest.raises(psycopg.DataError, match="confidential"):
        ask(home, "SELECT 'confidential'::int")
    assert "confidential" not in log.read_text()
    os.truncate(log, daemon.LOG_LIMIT_BYTES + 1)
    postgres.ensure(home)
    assert log.stat().st_size < 10_000


def test_it_recovers_from_a_kill_while_a_backend_is_busy(home):
    with psycopg.connect(postgres.ensure(home)) as db:
        spin = (
            "DO $$ BEGIN WHILE clock_timestamp() < now() + interval '1.5 s' LOOP END LOOP; END $$"
        )
        db.pgconn.send_query(spin.encode())
        active = "SELECT 1 FROM pg_stat_activity WHERE query LIKE 'DO%'"
        assert wait_until(lambda: ask(home, active), 30)
        os.kill(postgres.daemon(home).pid(), signal.SIGKILL)
        assert ask(home, "SELECT answer FROM kept") == (42,)
        db.close()


def test_a_reused_pid_is_neither_trusted_nor_signalled(home):
    postgres.ensure(home)
    stale = [home / "postgres/data/postmaster.pid", *postgres.socket_folder(home).glob(".*.lock")]
    contents = [file.read_text().partition("\n")[2] for file in stale]
    assert services.stop(home) == ["postgres"]
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        postgres.socket_folder(home).mkdir(mode=0o700)
        for file, rest in zip(stale, contents, strict=True):
            file.write_text(f"{bystander.pid}\n{rest}")
        assert not postgres.running(home)
        assert services.stop(home) == []
        assert ask(home, "SELECT answer FROM kept") == (42,)
        assert bystander.poll() is None


def test_it_outlives_ctrl_c_in_the_command_that_started_it(home):
    services.stop(home)
    starter = command(home, then="import os; sys.stdout.flush(); os.killpg(0, 2)")
    assert "dbname=docmill" in starter.communicate(timeout=120)[0]
    assert starter.returncode == -signal.SIGINT
    assert postgres.running(home)


def test_a_failed_start_points_at_the_log(home):
    services.stop(home)
    overrides = home / "postgres/data/postgresql.auto.conf"
    overrides.write_text("shared_buffers = plenty\n")
    with pytest.raises(Outage, match=r"(?s)logs/postgres\.log.*shared_buffers"):
        postgres.ensure(home)
    overrides.write_text("")


@as_root
@pytest.mark.skipif(not shutil.which("setpriv"), reason="needs setpriv")
def test_root_needs_only_a_containers_capabilities(make_home):
    home = make_home()
    capabilities = "-all,+chown,+dac_override,+fowner,+kill,+setgid,+setuid,+setpcap"
    starter = command(home, before=["setpriv", f"--bounding-set={capabilities}"])
    assert "dbname=docmill" in starter.communicate()[0]
    uid = psutil.Process(postgres.daemon(home).pid()).uids().real
    assert uid != 0
    for private in home / "postgres/data", postgres.socket_folder(home):
        assert subprocess.run(["ls", private], user=uid, capture_output=True).returncode != 0
    assert [folder.stat().st_mode & 0o777 for folder in (home, home.parent)] == [0o700, 0o700]


def test_commands_start_at_once_in_a_long_odd_home_and_survive_an_emptied_tmp(make_home):
    home = make_home(f"Zoë's files, 100%/{'long ' * 30}x/{'é' * 60}")
    commands = [command(home) for _ in range(2)]
    with ThreadPoolExecutor() as threads:
        answers = set(threads.map(postgres.ensure, [home, home]))
    answers |= {each.communicate()[0].strip() for each in commands}
    assert len(answers) == 1
    assert postgres.daemon(home).log.read_text().count("starting PostgreSQL") == 1
    shutil.rmtree(postgres.socket_folder(home))
    assert {postgres.ensure(home)} == answers
    ask(home, "CREATE EXTENSION vector; SET timezone = 'Europe/Paris'")


def test_a_first_start_survives_being_killed_at_each_step(make_home):
    home = make_home()
    for step in "programs/postgres/lib", "postgres/data.new/global":
        with command(home) as starter:
            assert wait_until((home / step).exists, 120)
            starter.kill()
    assert not (home / "postgres/data").exists()
    assert ask(home, "SELECT current_database()") == ("docmill",)


def test_a_package_that_cannot_be_had_is_named(make_home):
    with pytest.raises(Refused, match="postgresql 999"):
        conda.ensure(make_home(), "future", ["postgresql 999.*"])


def test_looking_at_or_stopping_an_absent_home_creates_nothing(tmp_path):
    assert services.stop(tmp_path / "absent") == []
    assert not postgres.running(tmp_path / "absent")
    assert not prefect_server.running(tmp_path / "absent")
    assert not list(tmp_path.iterdir())


def test_the_home_is_made_private_or_refused(tmp_path):
    tmp_path.chmod(0o755)
    prepare(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o700
    (tmp_path / "file").touch()
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o1777)
    for unfit in "file", "shared":
        with pytest.raises(Refused, match="DOCMILL_HOME"):
            prepare(tmp_path / unfit)
