"""Reading what a queue or a webhook delivers. Nothing here touches a service."""

import json
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from pydantic import ValidationError

from docmill.errors import UsageError
from docmill.pipeline.intake import ClaimCheck

MOST_BYTES = 2**20  # as SQS


class Hint(NamedTuple):
    """Look at this object. What happened to it is left out: events come late and out of order."""

    bucket: str
    key: str


def parse_message(body: str | bytes) -> list[Hint] | ClaimCheck:
    """S3's test event gives no hints. Anything unknown is a `UsageError` that quotes none of it."""
    message = _object(body)
    if message.get("Type") == "Notification":  # SNS
        message = _object(message.get("Message"))
    if message.get("Event") == "s3:TestEvent":
        return []
    if "Records" in message or message.get("source") == "aws.s3":
        return _hints(message)
    if message.keys().isdisjoint(ClaimCheck.model_fields):
        raise UsageError("The message is neither an S3 notification nor a claim-check.")
    try:
        return ClaimCheck.model_validate(message)
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise UsageError(f"The claim-check is not valid. {'; '.join(problems)}") from None


def _object(body: Any) -> dict[str, Any]:
    try:
        if len(body) > MOST_BYTES:
            raise UsageError("The message is over 1 MiB.")
        message = json.loads(body)
    except (TypeError, ValueError, RecursionError):
        message = None
    if not isinstance(message, dict):
        raise UsageError("The message is not a JSON object.")
    return message


def _hints(message: dict[str, Any]) -> list[Hint]:
    try:
        if "Records" in message:
            return [_hint(record["s3"]) for record in message["Records"]]
        return [_hint(message["detail"])]  # EventBridge
    except (KeyError, TypeError, UnicodeError):
        raise UsageError("The S3 notification does not name a bucket and a key.") from None


def _hint(subject: Any) -> Hint:
    names = subject["bucket"]["name"], subject["object"]["key"]
    if not all(isinstance(name, str) and name.encode() for name in names):
        raise TypeError
    return Hint(names[0], unquote_plus(names[1], errors="strict"))
