"""PDFs to pgvector with CocoIndex. This runs in the peer's own environment."""

import json
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

import asyncpg
import cocoindex as coco
import numpy as np
import pymupdf
from cocoindex.connectors import localfs, postgres
from cocoindex.ops.text import RecursiveSplitter
from cocoindex.resources.file import FileLike
from cocoindex.resources.id import IdGenerator
from cocoindex.resources.schema import VectorSchema
from fastembed import TextEmbedding
from numpy.typing import NDArray

# About 230 tokens of English, inside the model's 256. No overlap, since docmill embeds none.
CHUNK_BYTES = 1_000
POOL = coco.ContextKey[asyncpg.Pool]("pool")


@dataclass
class Row:
    id: int
    file: str
    text: str
    embedding: Annotated[NDArray[np.float32], VectorSchema(np.dtype(np.float32), 384)]


@coco.lifespan
async def connect(builder: coco.EnvironmentBuilder) -> AsyncIterator[None]:
    async with asyncpg.create_pool(**json.loads(os.environ["BENCHMARK_CONNECTION"])) as pool:
        builder.provide(POOL, pool)
        yield


@cache
def model() -> TextEmbedding:
    return TextEmbedding(
        "sentence-transformers/all-MiniLM-L6-v2", specific_model_path=os.environ["BENCHMARK_MODEL"]
    )


# Batched as CocoIndex's own local embedder is.
@coco.fn.as_async(batching=True, runner=coco.GPU, max_batch_size=64)
def embed_batch(texts: list[str]) -> list[NDArray[np.float32]]:
    return [vector.astype(np.float32) for vector in model().embed(texts)]


@coco.fn(memo=True)
async def embed(text: str) -> NDArray[np.float32]:
    return await embed_batch(text)


@coco.fn
async def index_chunk(
    text: str, file: str, ids: IdGenerator, table: postgres.TableTarget[Row]
) -> None:
    table.declare_row(row=Row(await ids.next_id(text), file, text, await embed(text)))


@coco.fn(memo=True)
async def index_file(file: FileLike, table: postgres.TableTarget[Row]) -> None:
    with pymupdf.open(stream=await file.read()) as document:
        text = "\n\n".join(page.get_text() for page in document).replace("\0", "")
    chunks = [chunk.text for chunk in RecursiveSplitter().split(text, CHUNK_BYTES, chunk_overlap=0)]
    await coco.map(index_chunk, chunks, str(file.file_path.path), IdGenerator(), table)


@coco.fn
async def index_folder(folder: Path) -> None:
    schema = await postgres.TableSchema.from_class(Row, primary_key=["id"])
    table = await postgres.mount_table_target(POOL, "chunks", schema)
    table.declare_vector_index(column="embedding", method="hnsw", m=16, ef_construction=200)
    await coco.mount_each(index_file, localfs.walk_dir(folder).items(), table)


if __name__ == "__main__":
    documents = Path(os.environ["BENCHMARK_DOCUMENTS"])
    with coco.runtime():
        coco.App(coco.AppConfig(name="benchmark"), index_folder, documents).update_blocking()
