"""Azure Blob Storage, in the account that AZURE_STORAGE_CONNECTION_STRING names."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import IO

from azure.core.exceptions import AzureError, ResourceNotFoundError
from azure.storage.blob import BlobProperties, BlobServiceClient, ContainerClient

from docmill.errors import DocumentFault, Outage, Refused
from docmill.storage.base import CHUNK_BYTES, Entry, split

VARIABLE = "AZURE_STORAGE_CONNECTION_STRING"
BLOB_FAULTS = {"BlobNotFound": "it does not exist", "BlobArchived": "it is archived"}


def scan(prefix: str) -> Iterator[tuple[str, Entry]]:
    with _container(prefix) as (container, key):
        for blob in container.list_blobs(key or None):
            yield f"az://{container.container_name}/{blob.name}", _entry(blob)


def head(uri: str) -> Entry | None:
    with _container(uri) as (container, key):
        try:
            blob = container.get_blob_client(key).get_blob_properties()
        except ResourceNotFoundError as error:
            if _code(error) == "BlobNotFound":
                return None
            raise
    return _entry(blob)._replace(metadata={k.lower(): v for k, v in blob.metadata.items()})


@contextmanager
def opened(uri: str) -> Iterator[tuple[int, Iterable[bytes]]]:
    with _container(uri) as (container, key):
        download = container.download_blob(key)
        yield download.size, download.chunks()


def put(uri: str, file: IO[bytes]) -> None:
    with _container(uri) as (container, key):
        container.upload_blob(key, file, overwrite=True)


def delete(uris: Sequence[str]) -> None:
    for uri in uris:
        with _container(uri) as (container, key), suppress(ResourceNotFoundError):
            container.delete_blob(key, delete_snapshots="include")


def _entry(blob: BlobProperties) -> Entry:
    """The ETag changes with every write, of metadata too."""
    return Entry(blob.size, blob.etag.strip('"'), True, blob.last_modified.timestamp())


def _code(error: AzureError) -> str:
    code = getattr(error, "error_code", None) or type(error).__name__
    return str(getattr(code, "value", code))


@contextmanager
def _container(uri: str) -> Iterator[tuple[ContainerClient, str]]:
    name, key = split(uri)
    try:
        yield _connect(os.environ.get(VARIABLE, "")).get_container_client(name), key
    except AzureError as error:
        if (code := _code(error)) in BLOB_FAULTS:
            raise DocumentFault(f"The object cannot be read: {BLOB_FAULTS[code]}.") from None
        if getattr(error, "status_code", None) in (401, 403):
            raise Refused(f"The container {name} refused {VARIABLE} ({code}).") from None
        raise Outage(f"The container {name} is not available ({code}).") from None


@cache
def _connect(connection_string: str) -> BlobServiceClient:
    try:
        return BlobServiceClient.from_connection_string(
            connection_string,
            retry_total=2,
            initial_backoff=0,
            increment_base=1,
            random_jitter_range=1,
            max_single_put_size=8 * CHUNK_BYTES,
        )
    except ValueError:
        raise Refused(f"Set {VARIABLE} to the storage account's connection string.") from None
