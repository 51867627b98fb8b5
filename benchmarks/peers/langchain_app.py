"""A folder to pgvector with LangChain."""

import asyncio
from pathlib import Path

import given
from langchain_community.document_loaders import PyMuPDFLoader, TextLoader
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_postgres import PGEngine, PGVectorStore
from langchain_postgres.v2.indexes import HNSWIndex
from langchain_text_splitters import RecursiveCharacterTextSplitter

REMOTE_REQUESTS = 8


def embeddings() -> Embeddings:
    if given.REMOTE_URL:
        from langchain_openai import OpenAIEmbeddings

        # The check would download tiktoken's tables, and no chunk is near the limit.
        return OpenAIEmbeddings(
            model=given.REMOTE_MODEL, base_url=given.REMOTE_URL, check_embedding_ctx_length=False
        )
    from fastembed import TextEmbedding
    from langchain_community.embeddings import FastEmbedEmbeddings

    # The constructor has no way to name a model's folder.
    model = TextEmbedding(given.LOCAL_MODEL, specific_model_path=given.LOCAL_FOLDER)
    return FastEmbedEmbeddings.model_construct(model=model, batch_size=given.LOCAL_BATCH)


def load(file: Path) -> list[Document]:
    loader = PyMuPDFLoader(file) if file.suffix == ".pdf" else TextLoader(file, encoding="utf-8")
    return loader.load()


async def main() -> None:
    engine = PGEngine.from_connection_string(given.database_url("postgresql+asyncpg"))
    await engine.ainit_vectorstore_table("chunks", given.DIMENSIONS)
    store = await PGVectorStore.create(engine, embeddings(), "chunks")
    splitter = RecursiveCharacterTextSplitter(chunk_size=given.CHUNK_CHARACTERS, chunk_overlap=0)
    chunks = [
        Document(text, metadata={"source": file.name, "page": split.metadata.get("page")})
        for file in sorted(given.DOCUMENTS.iterdir())
        for split in splitter.split_documents(load(file))
        for text in given.uncut(split.page_content.replace("\0", ""))
    ]
    # Two at once let rows be written while the local model works.
    turns = asyncio.Semaphore(REMOTE_REQUESTS if given.REMOTE_URL else 2)

    async def add(start: int) -> None:
        async with turns:
            await store.aadd_documents(chunks[start : start + given.REMOTE_BATCH])

    await asyncio.gather(*map(add, range(0, len(chunks), given.REMOTE_BATCH)))
    await store.aapply_vector_index(HNSWIndex(**given.HNSW))


if __name__ == "__main__":
    asyncio.run(main())
