"""Short, stable hashes for keys."""

import hashlib
import json
from uuid import UUID


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def text_hash(text: str) -> UUID:
    """Keys a vector. Postgres stores and compares 128 bits most cheaply as a uuid."""
    return UUID(bytes=hashlib.sha256(text.encode()).digest()[:16])
