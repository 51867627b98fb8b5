"""Amazon Textract's asynchronous analysis, which reads the file from S3."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, ClassVar

from docmill.errors import (
    DocmillError,
    DocumentFault,
    Outage,
    PassingFault,
    Refused,
    Throttled,
    TooLarge,
)
from docmill.ir import Document
from docmill.parse.vendors import textract_blocks
from docmill.parse.vendors.base import (
    CONNECT_SECONDS,
    REQUEST_SECONDS,
    Answer,
    Forgotten,
    Partial,
    Upload,
    Vendor,
)

# By code, since all of these come with status 400 or 500.
_FAULTS: dict[str, tuple[type[DocmillError], str]] = {
    "ThrottlingException": (Throttled, "it is busy"),
    "ProvisionedThroughputExceededException": (Throttled, "it is busy"),
    "LimitExceededException": (Throttled, "too many jobs are running"),
    "SlowDown": (Throttled, "it is busy"),
    "InternalServerError": (PassingFault, "it met a fault of its own"),
    "InvalidJobIdException": (Forgotten, "the job has expired"),
    "IdempotentParameterMismatchException": (Forgotten, "the job was started differently"),
    "BadDocumentException": (DocumentFault, "it cannot read the file"),
    "UnsupportedDocumentException": (DocumentFault, "it does not read this kind of file"),
    "DocumentTooLargeException": (TooLarge, "the file is too large for it"),
    "InvalidS3ObjectException": (Refused, "it cannot read `staging`, which must be in its region"),
}


class Textract(Vendor):
    title = "Textract"
    suffixes = frozenset({".pdf", ".png", ".jpg", ".jpeg", ".tif", ".tiff"})
    defaults: ClassVar[Mapping[str, str]] = {"staging": ""}

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__(options)
        # So that a throttled call goes on where it stopped. A long answer might never arrive whole.
        self._replies: dict[str, list[Answer]] = {}
        self._uploaded: set[str] = set()

    def check(self) -> None:
        if not re.match(r"s3://[^/]", self.options["staging"]):
            raise Refused(
                "Textract reads from S3. Set parser_options.textract.staging to s3://BUCKET/PREFIX."
            )
        _clients()

    def submit(self, upload: Upload) -> str:
        bucket, key = self._staged(upload.token)
        if key not in self._uploaded:
            _call("s3", "put_object", Bucket=bucket, Key=key, Body=upload.data)
            self._uploaded.add(key)
        started = _call(
            "textract",
            "start_document_analysis",
            DocumentLocation={"S3Object": {"Bucket": bucket, "Name": key}},
            FeatureTypes=["TABLES", "LAYOUT"],
            ClientRequestToken=upload.token,
        )
        return str(started["JobId"])

    def poll(self, job: str) -> Answer | None:
        replies = self._replies.setdefault(job, [])
        while not replies or "NextToken" in replies[-1]:
            place = {"NextToken": replies[-1]["NextToken"]} if replies else {}
            reply = _call("textract", "get_document_analysis", JobId=job, **place)
            if reply["JobStatus"] == "IN_PROGRESS":
                return None
            if reply["JobStatus"] == "FAILED":
                raise DocumentFault("Textract could not read the file.")
            replies.append(reply)
        del self._replies[job]
        return {"JobStatus": replies[0]["JobStatus"]} | {
            name: [item for reply in replies for item in reply.get(name, ())]
            for name in ("Blocks", "Warnings")
        }

    def release(self, token: str) -> None:
        bucket, key = self._staged(token)
        _call("s3", "delete_object", Bucket=bucket, Key=key)

    def convert(self, answer: Answer) -> Document:
        if answer["JobStatus"] != "SUCCEEDED" or answer["Warnings"]:
            raise Partial("Textract read only some of the pages.")
        return textract_blocks.document(answer["Blocks"])

    def _staged(self, token: str) -> tuple[str, str]:
        # With no extension, a source that covers the prefix skips it.
        place = f"{self.options['staging'].rstrip('/')}/{token}"
        bucket, _, key = place.removeprefix("s3://").partition("/")
        return bucket, key


def _call(service: str, operation: str, **parameters: object) -> Any:
    from botocore import exceptions

    name = "Textract" if service == "textract" else "Textract's staging bucket"
    try:
        return getattr(_clients()[service], operation)(**parameters)
    except exceptions.ClientError as error:
        code, status = error.response["Error"]["Code"], error.response["ResponseMetadata"]
        fallback = Outage if status["HTTPStatusCode"] >= 500 else Refused
        kind, cause = _FAULTS.get(code, (fallback, "check the credentials and their rights"))
        raise kind(f"{name} answered {code}: {cause}.") from None
    except (exceptions.ConnectionError, exceptions.HTTPClientError):
        raise Outage(f"Cannot reach {name}. Check the network and the region.") from None
    except exceptions.BotoCoreError as error:
        raise Refused(f"Cannot call {name} ({type(error).__name__}).") from None


def _clients() -> Any:
    return _connect(*(item for item in os.environ.items() if item[0].startswith("AWS_")))


@cache
def _connect(*_variables: tuple[str, str]) -> Any:
    import boto3
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError

    config = Config(
        retries={"total_max_attempts": 1},
        connect_timeout=CONNECT_SECONDS,
        read_timeout=REQUEST_SECONDS,
    )
    try:
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        if session.get_credentials():
            return {name: session.client(name, config=config) for name in ("s3", "textract")}
    except (BotoCoreError, ValueError):
        pass
    raise Refused("Textract needs AWS_REGION, and AWS_PROFILE or AWS's keys.")
