"""What every peer's script is given. This runs in the peers' environments."""

import json
import os
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

DOCUMENTS = Path(os.environ["BENCHMARK_DOCUMENTS"])
CONNECTION: dict[str, str] = json.loads(os.environ["BENCHMARK_CONNECTION"])
DIMENSIONS = int(os.environ["BENCHMARK_DIMENSIONS"])

REMOTE_URL = os.environ.get("OPENAI_BASE_URL")
REMOTE_MODEL = "text-embedding-3-small"
REMOTE_BATCH = 256
LOCAL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LOCAL_FOLDER = os.environ["BENCHMARK_MODEL"]
LOCAL_BATCH = 64

# About 230 tokens of English. No overlap, since docmill embeds none.
CHUNK_CHARACTERS = 1_000
CHUNK_TOKENS = 254  # the local model's 256, less its two markers
HNSW = {"m": 16, "ef_construction": 200}


def database_url(scheme: str) -> str:
    return f"{scheme}:///?{urlencode(CONNECTION)}"


def local_tokens(text: str) -> list[int]:
    return _tokenizer().encode(text, add_special_tokens=False).ids


def uncut(chunk: str) -> list[str]:
    """Halves a chunk, such as a table of numbers, until the local model reads all of it."""
    if REMOTE_URL or len(local_tokens(chunk)) <= CHUNK_TOKENS:
        return [chunk] if chunk.strip() else []
    half = len(chunk) // 2
    cut = max(chunk.rfind(space, half // 2, half) for space in " \n") + 1 or half
    return uncut(chunk[:cut]) + uncut(chunk[cut:])


@cache
def _tokenizer() -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(f"{LOCAL_FOLDER}/tokenizer.json")
    # LiteLLM holds CocoIndex's environment at a version that needs no compiling.
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
