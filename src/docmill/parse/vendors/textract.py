"""Amazon Textract's asynchronous analysis, which reads the file from S3."""

import os
import re
from collections.abc import Mapping
from functools import cached_property
from io import BytesIO
from typing import Any, ClassVar

from docmill.errors import DocmillError, DocumentFault, Outage, PassingFault, Refused, TooLarge
from docmill.ir import Document
from docmill.parse.vendors import textract_blocks
from docmill.parse.vendors.base import (
    CONNECT_SECONDS,
    REQUEST_SECONDS,
    Answer,
    Forgotten,
    Partial,
    Throttled,
    Upload,
    Vendor,
)

# By code, since all of these come with status 400 or 500.
_FAULTS: dict[str, tuple[type[DocmillError], str]] = {
    "ThrottlingException": (Throttled, "it is busy"),
    "ProvisionedThroughputExceededException": (Throttled, "it is busy"),
    "LimitExceededException": (Throttled, "too many jobs are running"),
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

    def check(self) -> None:
        if not re.match(r"s3://[^/]", self.options["staging"]):
            raise Refused(
                "Textract reads from S3. Set parser_options.textract.staging to s3://BUCKET/PREFIX."
            )
        _ = self._client

    def submit(self, upload: Upload) -> str:
        from docmill.storage import base, s3

        s3.put(staged := self._staged(upload.token), BytesIO(upload.data))
        bucket, key = base.split(staged)
        started = self._call(
            "start_document_analysis",
            DocumentLocation={"S3Object": {"Bucket": bucket, "Name": key}},
            FeatureTypes=["TABLES", "LAYOUT"],
            ClientRequestToken=upload.token,
        )
        return str(started["JobId"])

    def poll(self, job: str) -> Answer | None:
        reply = self._call("get_document_analysis", JobId=job)
        if reply["JobStatus"] == "IN_PROGRESS":
            return None
        if reply["JobStatus"] == "FAILED":
            raise DocumentFault("Textract could not read the file.")
        answer: Answer = {"JobStatus": reply["JobStatus"], "Blocks": [], "Warnings": []}
        while True:
            answer["Blocks"] += reply.get("Blocks", [])
            answer["Warnings"] += reply.get("Warnings", [])
            if "NextToken" not in reply:
                return answer
            reply = self._call("get_document_analysis", JobId=job, NextToken=reply["NextToken"])

    def release(self, token: str) -> None:
        from docmill.storage import s3

        s3.delete([self._staged(token)])

    def convert(self, answer: Answer) -> Document:
        if answer["JobStatus"] != "SUCCEEDED" or answer["Warnings"]:
            raise Partial("Textract read only some of the pages.")
        return textract_blocks.document(answer["Blocks"])

    def _staged(self, token: str) -> str:
        # With no extension, a source that covers the prefix skips it.
        return f"{self.options['staging'].rstrip('/')}/{token}"

    @cached_property
    def _client(self) -> Any:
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
                return session.client("textract", config=config)
        except (BotoCoreError, ValueError):
            pass
        raise Refused("Textract needs AWS_REGION, and AWS_PROFILE or AWS's keys.")

    def _call(self, operation: str, **parameters: object) -> Any:
        from botocore import exceptions

        try:
            return getattr(self._client, operation)(**parameters)
        except exceptions.ClientError as error:
            code, status = error.response["Error"]["Code"], error.response["ResponseMetadata"]
            fallback = Outage if status["HTTPStatusCode"] >= 500 else Refused
            kind, cause = _FAULTS.get(code, (fallback, "check the AWS credentials and region"))
            raise kind(f"Textract answered {code}: {cause}.") from None
        except (exceptions.ConnectionError, exceptions.HTTPClientError):
            raise Outage("Cannot reach Textract. Check the network and the region.") from None
        except exceptions.BotoCoreError as error:
            raise Refused(f"Cannot call Textract ({type(error).__name__}).") from None
