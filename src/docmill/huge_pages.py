"""Asking glibc for huge pages, which speed up the local model and the PDF parser by a few percent.

It reads the request only as a process starts.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

POLICY = Path("/sys/kernel/mm/transparent_hugepage/enabled")
VARIABLE = "GLIBC_TUNABLES"


def request() -> dict[str, str]:
    """For a new process's environment. Empty unless Linux gives them only to those who ask."""
    with suppress(OSError):
        if VARIABLE not in os.environ and "[madvise]" in POLICY.read_text():
            return {VARIABLE: "glibc.malloc.hugetlb=1"}
    return {}


def restart_with_them() -> None:
    """Call it before anything else, since the program begins again."""
    if variables := request():
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | variables)
