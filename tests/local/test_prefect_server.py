import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import psycopg
import pytest

from docmill.local import postgres, prefect_server, services
from docmill.local.daemon import wait_until
from docmill.privacy import TELEMETRY_OFF

TASKS = 150
FLOW = f"""
import sys
from prefect import flow, task
step = task(lambda: None, name="step")
flow(lambda: [step() for _ in range({TASKS})], name=sys.argv[1])()
"""


@pytest.fixture(scope="module")
def home(make_home, tmp_path_factory):
    """Started twice at once, by a user whose own Prefect settings would each break it."""
    home = make_home("Zoë's home")
    project = tmp_path_factory.mktemp("project")
    (project / ".env").write_text("PREFECT_SERVER_API_BASE_PATH=/elsewhere\n")
    (project / "prefect.toml").write_text("[server.ui]\nenabled = false\n")
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as threads:
        patch.chdir(project)
        patch.setenv("PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_ENABLED", "false")
        assert prefect_server.running(home) is None
        first, second = threads.map(prefect_server.ensure, [home, home])
    assert first == second == prefect_server.running(home)
    return home


def call(home, path, **body):
    access = prefect_server.ensure(home)
    login = tuple(access.auth.split(":"))
    reply = httpx.post(access.api_url + path, json=body, auth=login, timeout=60, trust_env=False)
    return reply.raise_for_status().json()


def run_flow(home, name):
    access = prefect_server.ensure(home)
    env = TELEMETRY_OFF | {
        "PREFECT_API_URL": access.api_url,
        "PREFECT_API_AUTH_STRING": access.auth,
        "PREFECT_HOME": str(home / "client"),
    }
    subprocess.run([sys.executable, "-c", FLOW, name], env=env, cwd=home, check=True)


def completed_tasks(home, name):
    completed = {"state": {"type": {"any_": ["COMPLETED"]}}}
    return call(home, "/task_runs/count", flows={"name": {"any_": [name]}}, task_runs=completed)


def test_it_serves_its_ui_on_loopback_behind_a_password(home):
    access = prefect_server.ensure(home)
    with httpx.Client(trust_env=False) as web:
        assert "<html" in web.get(access.ui_url).text
        assert web.post(f"{access.api_url}/flows/count").status_code == 401
        foreign = web.get(f"{access.api_url}/health", headers={"Origin": "https://example.com"})
    assert "access-control-allow-origin" not in foreign.headers
    process = psutil.Process(prefect_server.daemon(home).pid())
    assert {each.laddr.ip for each in process.net_connections()} == {"127.0.0.1"}
    assert access.auth.split(":")[1] not in " ".join(process.cmdline()) + repr(access)
    assert (home / "prefect/password").stat().st_mode & 0o777 == 0o600


def test_its_role_cannot_reach_the_documents(home):
    password = (home / "prefect/database-password").read_text()
    with pytest.raises(psycopg.OperationalError, match="rejects connection"):
        psycopg.connect(postgres.ensure(home), user="prefect", password=password)


def test_schedules_create_runs(home):
    flow = call(home, "/flows/", name="hourly")["id"]
    call(
        home, "/deployments/", name="d", flow_id=flow, schedules=[{"schedule": {"interval": 3600}}]
    )
    mine = {"name": {"any_": ["hourly"]}}
    assert wait_until(lambda: call(home, "/flow_runs/count", flows=mine), 90)


def test_it_carries_on_when_postgres_is_killed(home):
    pid = prefect_server.daemon(home).pid()
    os.kill(postgres.daemon(home).pid(), signal.SIGKILL)
    run_flow(home, "after-kill")
    assert wait_until(lambda: completed_tasks(home, "after-kill") == TASKS, 120)
    assert prefect_server.daemon(home).pid() == pid


def test_stopping_at_once_loses_no_task_run_and_keeps_the_address(home):
    access = prefect_server.ensure(home)
    run_flow(home, "then-down")
    assert services.stop(home) == ["prefect", "postgres"]
    assert not postgres.running(home) and not prefect_server.running(home)
    assert completed_tasks(home, "then-down") == TASKS
    assert prefect_server.running(home) == access


def is_free(address):
    try:
        socket.create_server(address).close()
    except OSError:
        return False
    return True


def test_after_a_kill_it_keeps_its_leases_and_avoids_a_port_taken_meanwhile(home):
    call(home, "/v2/concurrency_limits/", name="slots", limit=1)
    path = "/v2/concurrency_limits/increment-with-lease"
    lease = call(home, path, names=["slots"], slots=1, lease_duration=600)["lease_id"]
    before, server = prefect_server.ensure(home), prefect_server.daemon(home)
    os.kill(server.pid(), signal.SIGKILL)
    assert wait_until(lambda: not server.alive() and prefect_server.running(home) is None, 30)
    address = "127.0.0.1", httpx.URL(before.ui_url).port
    assert wait_until(lambda: is_free(address), 30)  # the kernel frees the lock before the port
    with socket.create_server(address):
        assert prefect_server.running(home) is None
        after = prefect_server.ensure(home)
    assert after.ui_url != before.ui_url
    renewal = httpx.post(
        f"{after.api_url}/v2/concurrency_limits/leases/{lease}/renew",
        json={"lease_duration": 60},
        auth=tuple(after.auth.split(":")),
        trust_env=False,
    )
    assert renewal.is_success
