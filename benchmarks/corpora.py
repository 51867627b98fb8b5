"""Makes folders of short documents from the sentences of any text files.

python -m benchmarks.corpora TEXTS TARGET --count 1000 [--mixed] [--seed 0]
"""

import argparse
import csv
import html
import random
import re
from collections.abc import Callable
from pathlib import Path

MEMO_BYTES = 1_500
FILES_A_FOLDER = 500
SENTENCE = re.compile(r"(?<=[.!?] )[A-Z][^.!?]{60,240}\.(?= )")

Memo = tuple[str, list[tuple[str, str]]]
"""A title, and sections as headings with their text."""


def sentences_of(folder: Path) -> list[str]:
    texts = (file.read_text(errors="replace") for file in sorted(folder.rglob("*.txt")))
    found = {s for text in texts for s in SENTENCE.findall(" ".join(text.split()))}
    if len(found) < 200:
        raise SystemExit(f"The .txt files of {folder} hold too few sentences.")
    return sorted(sentence for sentence in found if sentence.isprintable())


def memo(number: int, sentences: list[str], chance: random.Random) -> Memo:
    def heading() -> str:
        words = re.findall(r"[A-Za-z]{5,}", " ".join(chance.sample(sentences, 2)))
        return " ".join(words[:3]).capitalize()

    count = chance.randint(2, 4)
    sections = []
    for _ in range(count):
        text = ""
        while len(text) < MEMO_BYTES / count - 110:
            text += f" {chance.choice(sentences)}"
        sections.append((heading(), text.strip()))
    return f"Memo {number}: {heading()}", sections


def _markdown(path: Path, memo: Memo) -> None:
    title, sections = memo
    path.write_text("\n\n".join([f"# {title}", *(f"## {h}\n\n{t}" for h, t in sections)]) + "\n")


def _text(path: Path, memo: Memo) -> None:
    title, sections = memo
    path.write_text("\n\n".join([title.upper(), *(text for _, text in sections)]) + "\n")


def _as_html(memo: Memo) -> str:
    title, sections = memo
    parts = (f"<h2>{heading}</h2><p>{html.escape(text)}</p>" for heading, text in sections)
    return f"<html><body><h1>{title}</h1>{''.join(parts)}</body></html>"


def _page(path: Path, memo: Memo) -> None:
    path.write_text(_as_html(memo))


def _pdf(path: Path, memo: Memo) -> None:
    import pymupdf

    title, sections = memo
    with pymupdf.open() as pdf:
        page = pdf.new_page()
        page.insert_text((72, 72), title, fontsize=16, fontname="hebo")
        for top, (heading, text) in zip(range(110, 800, 160), sections, strict=False):
            page.insert_text((72, top), heading, fontsize=12, fontname="hebo")
            page.insert_textbox((72, top + 8, 520, top + 150), text, fontsize=10)
        pdf.save(path)


def _word(path: Path, memo: Memo) -> None:
    from tests.support import office

    title, sections = memo
    body = office.paragraph(html.escape(title), style="Heading1") + "".join(
        office.paragraph(heading, style="Heading2") + office.paragraph(html.escape(text))
        for heading, text in sections
    )
    path.write_bytes(office.docx(body))


def _table(path: Path, memo: Memo) -> None:
    title, sections = memo
    with path.open("w", newline="") as file:
        rows = ([title, heading, len(text), text] for heading, text in sections)
        csv.writer(file).writerows([["Memo", "Subject", "Length", "Note"], *rows])


WRITERS: dict[str, Callable[[Path, Memo], None]] = {
    ".md": _markdown,
    ".txt": _text,
    ".html": _page,
    ".pdf": _pdf,
    ".docx": _word,
    ".csv": _table,
}


def make(texts: Path, target: Path, count: int, mixed: bool = False, seed: int = 0) -> None:
    sentences, chance = sentences_of(texts), random.Random(seed)
    suffixes = list(WRITERS) if mixed else [".md"]
    for number in range(count):
        folder = target / str(number // FILES_A_FOLDER) if mixed else target
        folder.mkdir(parents=True, exist_ok=True)
        suffix = suffixes[number % len(suffixes)]
        WRITERS[suffix](folder / f"memo-{number}{suffix}", memo(number, sentences, chance))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, help="a folder of .txt files")
    parser.add_argument("target", type=Path)
    parser.add_argument("--count", type=int, default=1_000)
    parser.add_argument("--mixed", action="store_true", help="six formats, in subfolders")
    parser.add_argument("--seed", type=int, default=0)
    make(**vars(parser.parse_args()))


if __name__ == "__main__":
    main()
