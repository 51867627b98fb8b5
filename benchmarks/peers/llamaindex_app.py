"""A folder to pgvector with LlamaIndex."""

import asyncio
from typing import Any

import given
from llama_index.core import SimpleDirectoryReader
from llama_index.core.ingestion import IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.vector_stores.postgres import PGVectorStore


def embedder() -> Any:
    if given.REMOTE_URL:
        from llama_index.embeddings.openai import OpenAIEmbedding

        return OpenAIEmbedding(
            model=given.REMOTE_MODEL, api_base=given.REMOTE_URL, embed_batch_size=given.REMOTE_BATCH
        )
    from llama_index.embeddings.fastembed import FastEmbedEmbedding

    return FastEmbedEmbedding(given.LOCAL_MODEL, specific_model_path=given.LOCAL_FOLDER)


def store(**options: Any) -> PGVectorStore:
    return PGVectorStore.from_params(
        connection_string=given.database_url("postgresql+psycopg2"),
        async_connection_string=given.database_url("postgresql+asyncpg"),
        table_name="chunks",
        embed_dim=given.DIMENSIONS,
        **options,
    )


def main() -> None:
    # The default work folder is below ~/.cache, which would count as hidden.
    documents = SimpleDirectoryReader(given.DOCUMENTS, exclude_hidden=False).load_data()
    for document in documents:
        document.set_content(document.text.replace("\0", ""))
        # Or else the path is embedded with every chunk, and takes up its room.
        document.excluded_embed_metadata_keys = list(document.metadata)
        document.excluded_llm_metadata_keys = list(document.metadata)
    # Its default tokenizer is OpenAI's, whose tables ship with it, as NLTK's do.
    splitter = SentenceSplitter(
        chunk_size=given.CHUNK_TOKENS,
        chunk_overlap=0,
        tokenizer=None if given.REMOTE_URL else given.local_tokens,
    )
    pipeline = IngestionPipeline(
        transformations=[splitter, embedder()], vector_store=store(), disable_cache=True
    )
    documents = [document for document in documents if document.text.strip()]
    if given.REMOTE_URL:
        asyncio.run(pipeline.arun(documents=documents))
    else:
        pipeline.run(documents=documents)
    # A store builds its index on first use, which is quicker after the load than during it.
    store(hnsw_kwargs={f"hnsw_{name}": value for name, value in given.HNSW.items()}).add([])


if __name__ == "__main__":
    main()
