"""The OpenAI SDK's errors, as kinds of fault.

Servers echo inputs and keys, so a server's words are read here and never repeated.
"""

import math
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

import openai

from docmill.embed.base import ServerFailed
from docmill.errors import DocmillError, DocumentFault, Outage, Refused, Throttled

_NEVER_CONNECTED = ("ConnectError", "ConnectTimeout", "ProxyError", "UnsupportedProtocol")
_ADVICE = {
    401: "the key is missing or wrong",
    402: "the account is out of credit",
    403: "this key or network may not use the model",
    404: "no such model or deployment; check its name and the base URL",
}
_TOO_LONG = re.compile(r"context (length|size|window)|too (long|large|many)|\btokens\b", re.I)
_ABOUT_DIMENSIONS = re.compile(r"\bdimensions\b|matryoshka", re.I)
_ABOUT_MODEL = re.compile(
    r"(invalid|unknown|unsupported|specified) model|model_not_found"
    r"|\bmodel\b.{0,100}\bnot (found|exist|support)",
    re.I,
)


class Role(NamedTuple):
    """How messages speak of the service."""

    service: str
    model: str
    when_too_large: str = ""


EMBEDDER = Role("embedder", "embedding model", " Set embedder_max_tokens to what the model reads.")


def translate(error: openai.APIError, model: str, role: Role = EMBEDDER) -> DocmillError:
    if isinstance(error, openai.APIStatusError):
        fault = _from_status(
            error, f"The {role.service} {model} answered {error.status_code}", role
        )
        if isinstance(fault, Throttled | ServerFailed):
            fault.retry_after = _retry_after(error.response.headers)
        return fault
    host = error.request.url.netloc.decode()
    if type(error.__cause__).__name__ in _NEVER_CONNECTED:
        return Outage(f"Cannot connect to the {role.service} at {host or 'its base URL'}.")
    what = "timed out" if isinstance(error, openai.APITimeoutError) else "dropped the connection"
    return ServerFailed(f"The {role.service} at {host} {what}.")


def _from_status(error: openai.APIStatusError, answered: str, role: Role) -> DocmillError:
    status = error.status_code
    if "insufficient_quota" in (error.type, error.code):
        return Refused(f"{answered}: the account has no quota left.")
    if status == 429:
        return Throttled(f"{answered}: too many requests.")
    if status in (408, 409) or status >= 500:
        return ServerFailed(f"{answered}.")
    if status not in (400, 413, 422):
        return Refused(f"{answered}: {_ADVICE.get(status, 'check the base URL')}.")
    if status == 413 or _TOO_LONG.search(error.message):
        return DocumentFault(f"{answered}: the input is too large.{role.when_too_large}")
    if error.param != "input":
        if error.param == "dimensions" or _ABOUT_DIMENSIONS.search(error.message):
            return Refused(f"{answered}: it does not take this dimensions setting.")
        if error.param == "model" or _ABOUT_MODEL.search(error.message):
            return Refused(f"{answered}: it has no {role.model} of that name.")
    return DocumentFault(f"{answered}: it rejected the input.")


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        try:
            seconds = float(headers.get(header, "")) * unit
        except ValueError:
            continue
        if math.isfinite(seconds):
            return seconds
    date = parsedate_tz(headers.get("retry-after", ""))
    return mktime_tz(date) - time.time() if date else None
