"""What a queue offers, and which back end reads which URL."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from docmill.errors import UsageError

BACK_ENDS = {"http": "sqs", "https": "sqs", "amqp": "rabbitmq", "amqps": "rabbitmq"}


class Delivery(NamedTuple):
    id: str
    body: str | bytes
    receipt: Any


class Queue(Protocol):
    """Connects on first use, and again after `close`."""

    name: str
    """For logs: it holds no password."""

    def receive(self, seconds: int) -> list[Delivery]:
        """Returns as soon as there is a message."""

    def settle(self, accepted: Sequence[Delivery], refused: Sequence[Delivery]) -> None:
        """Acknowledges the first, and leaves the second to the queue's dead-lettering."""

    def close(self) -> None: ...


def back_end(url: str) -> str:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0:
            return BACK_ENDS[parts.scheme]
    except (KeyError, ValueError):
        pass
    raise UsageError("A queue is the https:// URL of an SQS queue, or an amqp:// URL.")


def open_queue(url: str) -> Queue:
    try:
        queue: Queue = import_module(f"docmill.events.{back_end(url)}").Queue(url)
    except ModuleNotFoundError as error:
        if error.name != "pika":
            raise
        raise UsageError("RabbitMQ needs an extra: install docmill[rabbitmq].") from None
    return queue
