"""Prints a seeded sample of a folder's resolved references and flags, for a reader to judge.

python benchmarks/references.py FOLDER... [--seed 1] [--resolved 80] [--flags 20]
"""

import argparse
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from docmill.blocks import Block, Links
from docmill.embed.tokens import Tokenizer
from docmill.extract import DEFAULT_BLOCK_TOKENS, extract_blocks
from docmill.extract.budget import Budget
from docmill.extract.references.links import link
from docmill.extract.references.mentions import mentions
from docmill.parse import parse_bytes
from docmill.settings import load_settings

Bundle = dict[str, tuple[list[Block], Links]]


def read(folder: Path) -> Bundle:
    settings = load_settings()
    budget = Budget(Tokenizer.estimating(DEFAULT_BLOCK_TOKENS), DEFAULT_BLOCK_TOKENS)
    bundle = {}
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        document = parse_bytes(path.read_bytes(), path.suffix.lower(), settings.parse_options)
        blocks = extract_blocks(document, "structural", budget)
        bundle[path.name] = blocks, link(path.name, blocks)
    return bundle


def cases(bundle: Bundle) -> Iterator[tuple[str, str]]:
    offers = defaultdict(list)
    for blocks, links in bundle.values():
        for anchor in links.anchors:
            offers[anchor.label].append((blocks, anchor))
    for name, (blocks, links) in bundle.items():
        missing = {want.name for want in links.wants if not any(map(offers.get, want.labels))}
        for block in blocks:
            for reference in block.payload.get("references", ()):
                text, clause = reference["text"], reference.get("clause")
                source = f"{name[:24]}: {text}\n    in: {around(block, text)}"
                targets = [blocks[at] for at in reference.get("blocks", ())[:1]] or [
                    held[anchor.clauses.get(clause, anchor.start)]
                    for label in reference["anchors"]
                    for held, anchor in offers[label]
                    if anchor.stop or clause in anchor.clauses
                ]
                if targets:
                    yield "resolved", f"{source}\n    to: {opening(targets[0], text)}"
                elif flagged := missing & {text.partition("(")[0], text.rpartition(" of ")[2]}:
                    missing -= flagged
                    yield "flags", source


def around(block: Block, text: str) -> str:
    found = (m for m in mentions(block.text) if m.text == text and m.owner != "outside")
    starts = [mention.start for mention in found]
    start = next((at for at in starts if at and block.text[at - 1] != "\n"), starts[0])
    return repr(block.text[max(0, start - 70) : start + 80])


def opening(block: Block, text: str) -> str:
    """The target's line that bears the number, or failing that its heading and first words."""
    kind, name = text.partition("(")[0].split()[:2]
    steps = r"(?:(?:part|chapter|schedule|app) ?\w+\.)*"
    pattern = rf"(?i){steps}(?:{kind[:3]}\w*\W*)?{re.escape(name)}\b"
    lines = [*block.heading_path, *block.text.split("\n")]
    labelled = (line for line in lines if re.match(pattern, line))
    return repr(next(labelled, f"{''.join(block.heading_path[-1:])[:50]} > {block.text}")[:130])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    for option, default in ("--seed", 1), ("--resolved", 80), ("--flags", 20):
        parser.add_argument(option, type=int, default=default)
    options = parser.parse_args()
    for folder in options.folders:
        found = list(cases(read(folder)))
        for kind in "resolved", "flags":
            pool = [case for its_kind, case in found if its_kind == kind]
            size = min(len(pool), getattr(options, kind))
            print(f"\n{folder}: {size} of {len(pool)} {kind}")
            for count, case in enumerate(random.Random(options.seed).sample(pool, size), 1):
                print(f"{count}. {case}")


if __name__ == "__main__":
    main()
