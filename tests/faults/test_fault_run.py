import json
import subprocess
import sys


def test_kills_and_outages_end_with_the_blocks_of_an_undisturbed_run(pytestconfig):
    command = [sys.executable, "-m", "benchmarks.fault_run", "--kills", "4"]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert json.loads(done.stdout)["faults"].keys() >= {"parser", "worker", "postgres", "store"}
