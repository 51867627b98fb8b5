"""A generation, with what it takes to make its blocks and vectors."""

from collections.abc import Callable
from contextlib import nullcontext

from docmill.db.generations import Generation
from docmill.digest import digest
from docmill.embed.sending import Gate, Sender
from docmill.extract import EXTRACT_VERSION
from docmill.extract.budget import Budget
from docmill.runtime import Runtime

Gates = Callable[[str], Gate]
"""Gives the gate of a remote embedder, by its name."""


class Target:
    def __init__(self, runtime: Runtime, generation: Generation, gates: Gates) -> None:
        design = generation.design
        embedder = runtime.embedder(design)
        self.generation, self.remote = generation, embedder.remote
        self.sender = Sender(embedder, gates(design.embedder) if self.remote else nullcontext)
        self.budget = Budget(embedder.tokenizer, design.block_tokens, not self.remote)
        self._chunking = digest(
            EXTRACT_VERSION,
            design.chunking,
            design.block_tokens,
            embedder.tokenizer.id,
            self.budget.condensed,
            design.cuts_by_vectors and (design.embedder, design.dimensions),
        )

    def blocks_key(self, ir_key: str) -> str:
        return f"{ir_key.removesuffix('.ir.json')}.{self._chunking[:12]}.blocks.json"
