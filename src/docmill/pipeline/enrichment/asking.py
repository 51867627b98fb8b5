"""A chat model's replies during a run: each is paid for once, and its tokens are reported."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from weakref import WeakKeyDictionary

from docmill.chat import chat_model
from docmill.chat.base import Reply
from docmill.db import figures
from docmill.digest import digest
from docmill.errors import Outage, PassingFault, SystemFault, Throttled
from docmill.pipeline.run import Run

FAULTS_IN_A_ROW = 5
REST_SECONDS = 60
"""A model that keeps failing is left alone this long, so that its time-outs hold up no ingest."""
THROTTLED_WAITS = 4
LONGEST_WAIT_SECONDS = 60


@dataclass
class _Health:
    faults: int = 0
    cause: str = ""
    rests_until: float = 0


_health: WeakKeyDictionary[Run, dict[str, _Health]] = WeakKeyDictionary()


def ask(
    run: Run,
    model_name: str,
    instructions: str,
    message: str,
    max_tokens: int,
    picture: bytes | None = None,
    *,
    check: Callable[[str], object] = str,
) -> str:
    """Raises any kind of `DocmillError`. A reply that `check` raises one for is not kept."""
    question = model_name, instructions, message, max_tokens, sha256(picture or b"").hexdigest()
    key = f"{run.prefix}/results/reply-{digest(*question)}"
    with run.turns.take([key]):
        if run.store.exists(key):
            return run.store.read(key).decode()
        model = chat_model(run.runtime, model_name)
        health = _health.setdefault(run, {}).setdefault(model_name, _Health())
        reply = _call(
            run, health, lambda: model.complete(instructions, message, max_tokens, picture)
        )
        run.count(tokens=reply.tokens)
        with suppress(SystemFault), run.database.connection() as connection:
            figures.add(connection, "model_tokens", reply.tokens)
        if reply.defect:
            raise PassingFault(reply.defect)
        # JSON can carry a NUL or half a character, and Postgres cannot.
        text = reply.text.replace("\0", "").encode(errors="ignore").decode()
        check(text)
        run.store.write(key, text.encode())
        return text


def _call(run: Run, health: _Health, complete: Callable[[], Reply]) -> Reply:
    if time.monotonic() < health.rests_until:
        raise Outage(health.cause)
    try:
        reply = _patiently(run, complete)
    except (SystemFault, PassingFault) as fault:
        health.faults, health.cause = health.faults + 1, str(fault)
        if health.faults >= FAULTS_IN_A_ROW:
            health.rests_until = time.monotonic() + REST_SECONDS
        raise
    health.faults = 0
    return reply


def _patiently(run: Run, complete: Callable[[], Reply]) -> Reply:
    waits = 0
    while not run.stopping.is_set():
        try:
            return complete()
        except Throttled as fault:
            if (waits := waits + 1) > THROTTLED_WAITS:
                raise
            seconds = fault.retry_after or run.settings.retry_seconds * 2**waits
            run.stopping.wait(min(seconds, LONGEST_WAIT_SECONDS))
    raise Outage("The run was stopped.")
