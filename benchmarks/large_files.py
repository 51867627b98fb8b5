"""Time and peak memory of `docmill parse` on very long files, at two sizes ten times apart."""

import sys
import tempfile
from pathlib import Path

import openpyxl
import pymupdf

from benchmarks.measure import measure
from tests.support.site import prose


def write_pdf(path: Path, pages: int) -> None:
    pdf = pymupdf.open()
    for number in range(pages):
        page = pdf.new_page()
        page.insert_text((72, 72), f"Section {number + 1}", fontsize=16)
        page.insert_textbox((72, 90, 523, 560), prose(number, 5), fontsize=10)
        for row in range(8):
            for column in range(4):
                cell = f"{row * column * number:,}" if column else f"Item {row}"
                page.insert_text((72 + 110 * column, 600 + 14 * row), cell, fontsize=10)
    pdf.save(path, garbage=1, deflate=True)


def write_sheet(path: Path, rows: int) -> None:
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()
    sheet.append(["Order", "Customer", "Item", "Count", "Price", "Note"])
    for n in range(rows):
        sheet.append([f"O-{n}", f"Customer {n % 977}", f"Part {n % 53}", n % 9, n / 100, "Sent"])
    workbook.save(path)


def main() -> None:
    print("| File | CPU s | Peak MB |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for write, suffix, largest in (write_pdf, "pdf", 2_000), (write_sheet, "xlsx", 200_000):
            for size in largest // 10, largest:
                write(path := Path(folder, f"{size}.{suffix}"), size)
                command = [sys.executable, "-m", "docmill", "parse", path, "--out", folder]
                cost, _ = measure(command, {}, [])
                print(f"| {path.name} | {cost.cpu_seconds:.1f} | {cost.peak_mb:.0f} |", flush=True)


if __name__ == "__main__":
    main()
