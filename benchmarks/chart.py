"""Draws the ingest benchmark's results as SVG, a panel for each workload, and prints its tables."""

import argparse
from collections.abc import Iterator
from html import escape
from pathlib import Path

from benchmarks import medians
from benchmarks.medians import Figure

WIDTH = 760
MARGIN = 16
BARS_START = 170
LONGEST_BAR = 440
LINE = 24
BAR = 16
OURS, THEIRS, INK = "#1f6feb", "#9aa4af", "#1f2328"


def draw(workloads: dict[str, list[Figure]]) -> str:
    shapes = [_text(MARGIN, LINE, "Wall seconds to rows in pgvector with HNSW. Shorter is better.")]
    top = LINE
    for workload, figures in workloads.items():
        jobs = [figure for figure in figures if figure.rows is not None]
        top += LINE + MARGIN
        shapes += [_text(MARGIN, top, workload, 'font-weight="bold"'), *_bars(jobs, top)]
        top += LINE * len(jobs)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{top + LINE}" '
        f'viewBox="0 0 {WIDTH} {top + LINE}" font-family="sans-serif" font-size="13">\n'
        f'<rect width="{WIDTH}" height="{top + LINE}" fill="white"/>\n'
        + "\n".join(shapes)
        + "\n</svg>\n"
    )


def _bars(figures: list[Figure], top: int) -> Iterator[str]:
    slowest = max(figure.wall_seconds for figure in figures)
    for number, figure in enumerate(figures, 1):
        base = top + number * LINE
        length = round(LONGEST_BAR * figure.wall_seconds / slowest)
        ratio = medians.ratio(figure, figures) if not figure.ours else ""
        yield _text(BARS_START - 8, base, figure.name, 'text-anchor="end"')
        yield (
            f'<rect x="{BARS_START}" y="{base - BAR + 4}" width="{length}" height="{BAR}" '
            f'fill="{OURS if figure.ours else THEIRS}"/>'
        )
        note = f"{figure.wall_seconds:.1f} s" + (f" ({ratio})" if ratio else "")
        yield _text(BARS_START + length + 8, base, note)


def _text(x: int, y: int, text: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" fill="{INK}" {style}>{escape(text)}</text>'


def publish(results: Path, chart: Path) -> None:
    workloads = medians.load(results)
    chart.write_text(draw(workloads), encoding="utf-8")
    print(medians.tables(workloads))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file of benchmarks.ingest")
    parser.add_argument("chart", type=Path, help="the SVG file to write")
    publish(**vars(parser.parse_args()))
