"""Logs as JSON lines. They hold names, ids and causes, and never a document's text."""

import json
import logging
from datetime import UTC, datetime

log = logging.getLogger("docmill")


def step(stage: str, **fields: object) -> None:
    """One document's step, which is too fine for a terminal."""
    log.debug(stage, extra={"fields": {"stage": stage, **fields}})


class JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        return json.dumps({k: v for k, v in line.items() if v is not None}, default=str)
