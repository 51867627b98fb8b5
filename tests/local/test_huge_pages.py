import subprocess
import sys

import pytest

PROGRAM = """
import os, pathlib, sys
from docmill import huge_pages

print("start", flush=True)
huge_pages.POLICY = pathlib.Path(sys.argv[1])
huge_pages.restart_with_them()
print(os.environ.get("GLIBC_TUNABLES"), sys.argv[2], input())
"""


@pytest.mark.parametrize(
    ("policy", "own", "starts", "tunables"),
    [
        ("always [madvise] never", None, 2, "glibc.malloc.hugetlb=1"),
        ("always [madvise] never", "glibc.malloc.arena_max=2", 1, "glibc.malloc.arena_max=2"),
        ("[always] madvise never", None, 1, None),
        (None, None, 1, None),
    ],
)
def test_it_restarts_once_if_asking_helps(tmp_path, monkeypatch, policy, own, starts, tunables):
    monkeypatch.delenv("GLIBC_TUNABLES", raising=False)
    if own:
        monkeypatch.setenv("GLIBC_TUNABLES", own)
    if policy:
        (tmp_path / "policy").write_text(policy)
    command = [sys.executable, "-c", PROGRAM, tmp_path / "policy", "an argument"]
    output = subprocess.check_output(command, input="its input\n", text=True)
    assert output.splitlines() == ["start"] * starts + [f"{tunables} an argument its input"]
