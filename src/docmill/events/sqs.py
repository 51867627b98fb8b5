"""Amazon SQS, and servers that speak its protocol."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from docmill.errors import Outage
from docmill.events.queues import Delivery

MOST_MESSAGES = 10
AWS_HOST = re.compile(r"sqs(?:-fips)?\.([a-z0-9-]+)\.(?:amazonaws\.com(?:\.cn)?|api\.aws)")


class Queue:
    def __init__(self, url: str) -> None:
        self._url, self._parts = url, urlsplit(url)
        self.name = self._parts.path.rstrip("/").rpartition("/")[2]

    def receive(self, seconds: int) -> list[Delivery]:
        with self._translated():
            reply = self._client.receive_message(
                QueueUrl=self._url, MaxNumberOfMessages=MOST_MESSAGES, WaitTimeSeconds=seconds
            )
        messages = reply.get("Messages", [])
        return [Delivery(m["MessageId"], m["Body"], m["ReceiptHandle"]) for m in messages]

    def settle(self, accepted: Sequence[Delivery], refused: Sequence[Delivery]) -> None:
        """A refused message comes back until the redrive policy moves it. So does one whose
        deletion failed within the batch, and then it changes nothing."""
        entries = [{"Id": str(n), "ReceiptHandle": d.receipt} for n, d in enumerate(accepted)]
        if entries:
            with self._translated():
                self._client.delete_message_batch(QueueUrl=self._url, Entries=entries)

    def close(self) -> None:
        if client := self.__dict__.pop("_client", None):
            client.close()

    @cached_property
    def _client(self) -> Any:
        session = boto3.Session()
        config = Config(connect_timeout=5, read_timeout=15, retries={"total_max_attempts": 2})
        if aws := AWS_HOST.fullmatch(self._parts.hostname or ""):
            return session.client("sqs", aws[1], config=config)
        endpoint = f"{self._parts.scheme}://{self._parts.netloc}"
        region = session.region_name or "us-east-1"
        return session.client("sqs", region, endpoint_url=endpoint, config=config)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (BotoCoreError, ClientError) as error:
            raise Outage(f"The queue {self.name} cannot be read: {error}") from None
