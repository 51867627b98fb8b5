"""The part of deriving topics that runs in the workers, which need no database."""

from collections.abc import Mapping, Sequence
from uuid import UUID

import numpy as np

from docmill.blocks import BLOCK_LIST
from docmill.digest import text_hash
from docmill.embed.base import Vectors
from docmill.enrich import topics
from docmill.enrich.derived import quoted_topic
from docmill.pipeline.work import read_blocks
from docmill.storage.store import Store


def candidate_hashes(store: Store, blocks_keys: Sequence[str]) -> dict[str, list[UUID]]:
    hashes = {}
    for key in blocks_keys:
        blocks = read_blocks(store, key)
        if candidates := topics.candidates(blocks):
            hashes[key] = [text_hash(blocks[at].embedded_text) for at in candidates]
    return hashes


def add_topics(
    store: Store, products: Mapping[str, str], packed: Mapping[bytes, bytes]
) -> tuple[set[str], dict[UUID, Vectors]]:
    """The blocks keys of the documents that have topics, and the topics' vectors."""
    written, centroids = set(), {}
    for key, product in products.items():
        blocks = read_blocks(store, key)
        candidates = topics.candidates(blocks)
        chosen = [blocks[at] for at in candidates]
        rows = b"".join(packed[text_hash(block.embedded_text).bytes] for block in chosen)
        matrix = np.frombuffer(rows, ">f2").astype(np.float32).reshape(len(chosen), -1)
        if found := topics.find(chosen, matrix):
            for members in found:
                blocks.append(quoted_topic(blocks, [candidates[row] for row in members]))
                centroids[text_hash(blocks[-1].embedded_text)] = topics.centroid(matrix[members])
            store.write(product, BLOCK_LIST.dump_json(blocks))
            written.add(key)
    return written, centroids
