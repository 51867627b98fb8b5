"""RabbitMQ: a queue to consume, and an exchange for progress and results."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from queue import Empty, SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import pika
from pika.exceptions import ChannelClosedByBroker

from docmill.errors import Outage, UsageError
from docmill.events.queues import Delivery

PREFETCH = 50
NOT_FOUND = 404

logging.getLogger("pika").addHandler(logging.NullHandler())
logging.getLogger("pika").propagate = False  # it logs a traceback for each error that it raises


class _Link:
    """One connection, opened on first use and again after a fault."""

    def __init__(self, url: str) -> None:
        parts = urlsplit(url)
        options = {"blocked_connection_timeout": "30"} | dict(parse_qsl(parts.query))
        self.name = options.pop("queue", "docmill")
        self._exchange = options.pop("exchange", "docmill.events")
        try:
            self._parameters = pika.URLParameters(parts._replace(query=urlencode(options)).geturl())
        except (TypeError, ValueError):
            raise UsageError("The RabbitMQ URL has an unknown or wrong option.") from None

    def close(self) -> None:
        self.__dict__.pop("_channel", None)
        if connection := self.__dict__.pop("_connection", None):
            with suppress(Exception):
                connection.close()

    @cached_property
    def _connection(self) -> Any:
        return pika.Connection(self._parameters)

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # pika's errors share no base class
            self.close()
            where = f"{self._parameters.host}:{self._parameters.port}"
            cause = str(error) or type(error).__name__
            raise Outage(f"RabbitMQ at {where} is not available: {cause}") from None


class Queue(_Link):
    def receive(self, seconds: int) -> list[Delivery]:
        deliveries: list[Delivery] = []
        with self._translated():
            if not self._channel.is_open or self._cancelled:
                raise ConnectionError("The broker ended the consumer.")
        with suppress(Empty):
            while True:
                deliveries.append(self._inbox.get(timeout=0 if deliveries else seconds))
        return deliveries

    def settle(self, accepted: Sequence[Delivery], refused: Sequence[Delivery]) -> None:
        with self._translated():
            for delivery in accepted:
                self._channel.basic_ack(delivery.receipt)
            for delivery in refused:
                self._channel.basic_reject(delivery.receipt, requeue=False)

    @cached_property
    def _channel(self) -> Any:
        """A queue that exists is taken as it is. A new one gets a queue for its dead letters."""
        try:
            channel = self._connection.channel()
            channel.queue_declare(self.name, passive=True)
        except ChannelClosedByBroker as error:
            if error.reply_code != NOT_FOUND:
                raise
            channel, dead = self._connection.channel(), f"{self.name}.dead"
            channel.queue_declare(dead, durable=True)
            to_dead = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": dead}
            channel.queue_declare(self.name, durable=True, arguments=to_dead)
        # A new inbox each time: a delivery tag means nothing on another channel.
        inbox: SimpleQueue[Delivery] = SimpleQueue()
        self._inbox, self._cancelled = inbox, list[object]()

        def deliver(_channel: object, method: Any, _properties: object, body: bytes) -> None:
            inbox.put(Delivery(str(method.delivery_tag), body, method.delivery_tag))

        channel.add_on_cancel_callback(self._cancelled.append)
        channel.basic_qos(prefetch_count=PREFETCH)
        channel.basic_consume(self.name, deliver)
        return channel


class Exchange(_Link):
    def publish(self, routing_key: str, body: str) -> None:
        properties = pika.BasicProperties("application/json", delivery_mode=2)
        with self._translated():
            self._channel.basic_publish(self._exchange, routing_key, body.encode(), properties)

    @cached_property
    def _channel(self) -> Any:
        channel = self._connection.channel()
        channel.exchange_declare(self._exchange, "topic", durable=True)
        return channel
