"""Seconds from a two-page PDF's arrival in a watched folder to its being found by a search."""

import argparse
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pymupdf

from docmill import Docmill
from tests.support.site import prose

BAR_SECONDS = 1
LONGEST_WAIT = 120


def two_pages(number: int) -> bytes:
    """About 800 words that no other file has, so that all of them are embedded."""
    pdf = pymupdf.open()
    for half in range(2):
        page = pdf.new_page()
        page.insert_text((72, 72), f"Memo {number}, part {half + 1}", fontsize=16)
        words = prose(f"{number}.{half}", 20).split(" ")[:400]
        assert page.insert_textbox((72, 90, 523, 800), " ".join(words), fontsize=10) >= 0
    data: bytes = pdf.tobytes()
    return data


def seconds_until_found(mill: Docmill, folder: Path, number: int) -> float:
    name, data = f"memo{number}.pdf", two_pages(number)
    started = time.monotonic()
    (folder / name).write_bytes(data)
    # The status is polled because searching in a loop would take a core from the worker.
    while not any(d.document == name and d.blocks for d in mill.status().documents):
        if time.monotonic() - started > LONGEST_WAIT:
            sys.exit(f"{name} was never indexed.")
        time.sleep(0.025)
    if not mill.search("memo", documents=[name]).hits:
        sys.exit(f"{name} is indexed, but was not found.")
    return time.monotonic() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=40)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "documents")).mkdir()
        os.environ["DOCMILL_HOME"] = str(Path(scratch, "home"))
        command = [sys.executable, "-m", "docmill", "watch", str(folder)]
        with Docmill() as mill, subprocess.Popen(command, stderr=subprocess.PIPE) as watcher:
            try:
                assert watcher.stderr
                if not any(line.startswith(b"Watching") for line in watcher.stderr):
                    sys.exit("The watch did not start.")
                times = []
                for number in range(files + 1):
                    time.sleep(1)
                    times.append(seconds_until_found(mill, folder, number))
            finally:
                watcher.terminate()
                watcher.wait()
                mill.down()
    first, later = times[0], sorted(times[1:])  # the first also loads this process's model
    p95 = later[math.ceil(0.95 * files) - 1]
    print(f"first {first:.2f} s, then median {statistics.median(later):.2f} s, p95 {p95:.2f} s")
    sys.exit(p95 > BAR_SECONDS)


if __name__ == "__main__":
    main()
