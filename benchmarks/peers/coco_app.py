"""A folder to pgvector with CocoIndex. With `--tuned`, OpenAI's client stands in for LiteLLM."""

import base64
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import asyncpg
import cocoindex as coco
import given
import numpy as np
from cocoindex.connectors import localfs, postgres
from cocoindex.ops.text import RecursiveSplitter
from cocoindex.resources.file import FileLike
from cocoindex.resources.id import IdGenerator
from cocoindex.resources.schema import VectorSchema
from numpy.typing import NDArray

POOL = coco.ContextKey[asyncpg.Pool]("pool")
Vector = NDArray[np.float32]


@dataclass
class Row:
    id: int
    file: str
    text: str
    embedding: Annotated[Vector, VectorSchema(np.dtype(np.float32), given.DIMENSIONS)]


@coco.lifespan
async def connect(builder: coco.EnvironmentBuilder) -> AsyncIterator[None]:
    async with asyncpg.create_pool(**given.CONNECTION) as pool:
        builder.provide(POOL, pool)
        yield


@cache
def local_model() -> Any:
    from fastembed import TextEmbedding

    return TextEmbedding(given.LOCAL_MODEL, specific_model_path=given.LOCAL_FOLDER)


# Batched as CocoIndex's own local embedder is.
@coco.fn.as_async(batching=True, runner=coco.GPU, max_batch_size=given.LOCAL_BATCH)
def local_batch(texts: list[str]) -> list[Vector]:
    return [vector.astype(np.float32) for vector in local_model().embed(texts)]


@cache
def client() -> Any:
    from openai import AsyncOpenAI

    return AsyncOpenAI(base_url=given.REMOTE_URL)


@coco.fn.as_async(batching=True, max_batch_size=given.REMOTE_BATCH)
async def remote_batch(texts: list[str]) -> list[Vector]:
    answer = await client().embeddings.create(
        model=given.REMOTE_MODEL, input=texts, encoding_format="base64"
    )
    return [np.frombuffer(base64.b64decode(row.embedding), np.float32) for row in answer.data]


@coco.fn(memo=True)
async def embed_directly(text: str) -> Vector:
    return await (remote_batch if given.REMOTE_URL else local_batch)(text)


@cache
def embedder() -> Callable[[str], Awaitable[Vector]]:
    if not given.REMOTE_URL or "--tuned" in sys.argv:
        return embed_directly
    from cocoindex.ops.litellm import LiteLLMEmbedder

    return LiteLLMEmbedder(given.REMOTE_MODEL, api_base=given.REMOTE_URL).embed


async def read(file: FileLike) -> str:
    if file.file_path.path.suffix != ".pdf":
        return await file.read_text()
    import pymupdf

    with pymupdf.open(stream=await file.read()) as document:
        return "\n\n".join(page.get_text() for page in document).replace("\0", "")


@coco.fn
async def index_chunk(
    text: str, file: str, ids: IdGenerator, table: postgres.TableTarget[Row]
) -> None:
    table.declare_row(row=Row(await ids.next_id(text), file, text, await embedder()(text)))


@coco.fn(memo=True)
async def index_file(file: FileLike, table: postgres.TableTarget[Row]) -> None:
    splits = RecursiveSplitter().split(await read(file), given.CHUNK_CHARACTERS, chunk_overlap=0)
    chunks = [chunk for split in splits for chunk in given.uncut(split.text)]
    await coco.map(index_chunk, chunks, str(file.file_path.path), IdGenerator(), table)


@coco.fn
async def index_folder(folder: Path) -> None:
    schema = await postgres.TableSchema.from_class(Row, primary_key=["id"])
    table = await postgres.mount_table_target(POOL, "chunks", schema)
    table.declare_vector_index(column="embedding", method="hnsw", **given.HNSW)
    await coco.mount_each(index_file, localfs.walk_dir(folder).items(), table)


if __name__ == "__main__":
    with coco.runtime():
        coco.App(coco.AppConfig(name="benchmark"), index_folder, given.DOCUMENTS).update_blocking()
