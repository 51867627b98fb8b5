"""A folder to pgvector with Haystack."""

from itertools import pairwise
from typing import Any

import given
from haystack import Document, Pipeline, component
from haystack.components.converters import PyPDFToDocument, TextFileToDocument
from haystack.components.joiners import DocumentJoiner
from haystack.components.preprocessors import RecursiveDocumentSplitter
from haystack.components.writers import DocumentWriter
from haystack.document_stores.types import DuplicatePolicy
from haystack.utils import Secret
from haystack_integrations.document_stores.pgvector import PgvectorDocumentStore


@component
class Uncut:
    @component.output_types(documents=list[Document])
    def run(self, documents: list[Document]) -> dict[str, list[Document]]:
        return {
            "documents": [
                Document(content=text, meta=split.meta)
                for split in documents
                for text in given.uncut(split.content.replace("\0", ""))
            ]
        }


def embedder() -> Any:
    if given.REMOTE_URL:
        from haystack.components.embedders import OpenAIDocumentEmbedder

        return OpenAIDocumentEmbedder(
            model=given.REMOTE_MODEL,
            api_base_url=given.REMOTE_URL,
            batch_size=given.REMOTE_BATCH,
            progress_bar=False,
            raise_on_failure=True,
        )
    from haystack_integrations.components.embedders.fastembed import FastembedDocumentEmbedder

    return FastembedDocumentEmbedder(
        given.LOCAL_MODEL,
        batch_size=given.LOCAL_BATCH,
        progress_bar=False,
        model_kwargs={"specific_model_path": given.LOCAL_FOLDER},
    )


def store(**options: Any) -> PgvectorDocumentStore:
    url = given.database_url("postgresql").replace("database=", "dbname=")
    return PgvectorDocumentStore(
        connection_string=Secret.from_token(url),
        table_name="chunks",
        embedding_dimension=given.DIMENSIONS,
        **options,
    )


def main() -> None:
    steps = {
        "pdf": PyPDFToDocument(),
        "text": TextFileToDocument(),
        "join": DocumentJoiner(sort_by_score=False),
        # The default separators include sentences, for which NLTK would download its tables.
        "split": RecursiveDocumentSplitter(
            split_length=given.CHUNK_CHARACTERS, split_unit="char", separators=["\n\n", "\n", " "]
        ),
        "uncut": Uncut(),
        "embed": embedder(),
        "write": DocumentWriter(store(), DuplicatePolicy.OVERWRITE),
    }
    pipeline = Pipeline()
    for name, step in steps.items():
        pipeline.add_component(name, step)
    pipeline.connect("pdf.documents", "join.documents")
    for sender, receiver in pairwise(list(steps)[1:]):
        pipeline.connect(f"{sender}.documents", f"{receiver}.documents")
    files = sorted(given.DOCUMENTS.iterdir())
    pipeline.run(
        {
            "pdf": {"sources": [file for file in files if file.suffix == ".pdf"]},
            "text": {"sources": [file for file in files if file.suffix != ".pdf"]},
        }
    )
    # A store builds its index on first use, which is quicker after the load than during it.
    store(search_strategy="hnsw", hnsw_index_creation_kwargs=given.HNSW).count_documents()


if __name__ == "__main__":
    main()
