"""Pages a CPU-second for docmill's PDF parser, beside its peers, on any folder of PDFs."""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.environments import WORK, environment
from docmill.privacy import TELEMETRY_OFF
from docmill.workers import ONE_THREAD

READER = Path(__file__).with_name("read_pdfs.py")
# Each parser's requirements, if it needs an environment of its own, and every how-manieth file it
# reads: the layout model would take half an hour over a set of filings.
PARSERS = {
    "docmill": ([], 1),
    "PyMuPDF text": ([], 1),
    "liteparse": (["liteparse==2.21.*"], 1),
    "pymupdf4llm": ([], 40),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", choices=PARSERS, action="append")
    parser.add_argument("--work", type=Path, default=WORK)
    arguments = parser.parse_args()
    files = sorted(arguments.folder.rglob("*.pdf"))

    print(
        "| Parser | Pages | Pages a CPU-second | To the layout model | By OCR |\n"
        + "|---" * 5
        + "|"
    )
    for name in arguments.only or PARSERS:
        requirements, step = PARSERS[name]
        python = (
            environment(arguments.work / name, requirements) if requirements else sys.executable
        )
        command = [python, "-P", READER, name, *files[len(files) // 2 % step :: step]]
        output = subprocess.check_output(command, env=os.environ | TELEMETRY_OFF | ONE_THREAD)
        figures = json.loads(output.splitlines()[-1])
        pages = figures["pages"]
        shares = [f"{figures[k] / pages:.1%}" if k in figures else "" for k in ("model", "ocr")]
        print(f"| {name} | {pages} | {pages / figures['cpu']:.1f} | {' | '.join(shares)} |")


if __name__ == "__main__":
    main()
