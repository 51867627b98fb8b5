"""S3 and compatible stores. boto3's own variables give the address and the credentials."""

import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import IO, Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError

from docmill.errors import DocumentFault, Outage, Refused
from docmill.storage.base import CHUNK_BYTES, Entry, split

MOST_DELETES = 1_000
# LastModified counts whole seconds, and is all that changes when only metadata does.
SETTLE_SECONDS = 2
BAD_CREDENTIALS = {"InvalidAccessKeyId", "SignatureDoesNotMatch", "InvalidToken"}
OBJECT_FAULTS = {
    "NoSuchKey": "it does not exist",
    "AccessDenied": "access is denied",
    "403": "access is denied",  # the answer to HEAD has no body, and so no code
    "InvalidObjectState": "it is archived",
}

_connecting = threading.Lock()


def scan(prefix: str) -> Iterator[tuple[str, Entry]]:
    bucket, key = split(prefix)
    with _client(prefix) as client:
        for page in client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=key):
            now = _server_time(page)
            for item in page.get("Contents", ()):
                yield f"s3://{bucket}/{item['Key']}", _entry(item["Size"], item, now)


def head(uri: str) -> Entry | None:
    bucket, key = split(uri)
    with _client(uri, OBJECT_FAULTS) as client:
        try:
            reply = client.head_object(Bucket=bucket, Key=key)
        except ClientError as error:
            if error.response["Error"]["Code"] == "404":
                return None
            raise
    metadata = {name.lower(): value for name, value in reply["Metadata"].items()}
    return _entry(reply["ContentLength"], reply, _server_time(reply))._replace(metadata=metadata)


@contextmanager
def opened(uri: str) -> Iterator[tuple[int, Iterable[bytes]]]:
    bucket, key = split(uri)
    with _client(uri, OBJECT_FAULTS) as client:
        reply = client.get_object(Bucket=bucket, Key=key)
        with closing(reply["Body"]) as body:
            yield reply["ContentLength"], body.iter_chunks(CHUNK_BYTES)


def put(uri: str, file: IO[bytes]) -> None:
    with _client(uri) as client:
        client.upload_fileobj(file, *split(uri))


def delete(uris: Sequence[str]) -> None:
    for start in range(0, len(uris), MOST_DELETES):
        keys = [{"Key": split(uri)[1]} for uri in uris[start : start + MOST_DELETES]]
        with _client(uris[0]) as client:
            reply = client.delete_objects(Bucket=split(uris[0])[0], Delete={"Objects": keys})
        if errors := reply.get("Errors"):
            raise Refused(f"S3 did not delete {len(errors)} objects: {errors[0]['Code']}.")


def _entry(size: int, item: Mapping[str, Any], now: datetime) -> Entry:
    modified = int(item["LastModified"].timestamp())
    etag = item["ETag"].strip('"')
    return Entry(size, f"{etag}:{modified}", modified + SETTLE_SECONDS <= now.timestamp(), modified)


def _server_time(reply: Mapping[str, Any]) -> datetime:
    return parsedate_to_datetime(reply["ResponseMetadata"]["HTTPHeaders"]["date"])


@contextmanager
def _client(uri: str, object_faults: Mapping[str, str] | None = None) -> Iterator[Any]:
    where = f"The bucket {split(uri)[0]}"
    try:
        with _connecting:
            client = _connect(*(item for item in os.environ.items() if item[0].startswith("AWS_")))
        yield client
    except ClientError as error:
        code = error.response["Error"].get("Code", "")
        if object_faults and code in object_faults:
            raise DocumentFault(f"The object cannot be read: {object_faults[code]}.") from None
        if code in BAD_CREDENTIALS or code == "AccessDenied":
            raise Refused(f"{where} refused the AWS credentials ({code}).") from None
        raise Outage(f"{where} is not available ({code}).") from None
    except NoCredentialsError:
        raise Refused(f"{where} needs credentials. Set AWS_PROFILE or AWS's keys.") from None
    except BotoCoreError as error:
        raise Outage(f"{where} is not available: {error}") from None


@cache
def _connect(*_variables: tuple[str, str]) -> Any:
    config = Config(connect_timeout=10, max_pool_connections=32, retries={"mode": "standard"})
    return boto3.Session().client("s3", config=config)
