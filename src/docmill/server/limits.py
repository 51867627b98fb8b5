"""Limits on how often a key may ask, and on how much a request may send."""

import math
import threading
import time

from fastapi import HTTPException
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MEGABYTE = 2**20
BODY_LIMIT = "docmill.body_limit"
"""The entry of a request's scope by which a route allows more than a megabyte."""


class RateLimit:
    """A token bucket for each key, which holds one minute's requests."""

    def __init__(self, per_minute: int) -> None:
        self._most = per_minute
        self._buckets: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def spend(self, key_id: str) -> None:
        with self._lock:
            now = time.monotonic()
            tokens, then = self._buckets.get(key_id, (self._most, now))
            tokens = min(self._most, tokens + (now - then) * self._most / 60)
            if tokens < 1:
                wait = {"Retry-After": str(math.ceil((1 - tokens) * 60 / self._most))}
                raise HTTPException(429, f"A key may make {self._most} requests a minute.", wait)
            self._buckets[key_id] = tokens - 1, now


class Guard:
    """Refuses a body as soon as it is known to be too long, and keeps answers out of caches."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        announced, received = int(Headers(scope=scope).get("content-length", 0)), 0

        def check(size: int) -> None:
            if size > (most := scope.get(BODY_LIMIT, MEGABYTE)):
                raise HTTPException(413, f"The request is over {most // MEGABYTE} MB.")

        async def counting() -> Message:
            nonlocal received
            check(announced)
            message = await receive()
            received += len(message.get("body", b""))
            check(received)
            return message

        async def marking(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("X-Content-Type-Options", "nosniff")
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        return await self._app(scope, counting, marking)
