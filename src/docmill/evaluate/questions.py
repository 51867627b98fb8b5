"""Labelled questions, one JSON object a line."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError, ValidationInfo, field_validator

from docmill.errors import UsageError
from docmill.search.request import LONGEST_QUERY

Worded = Annotated[str, Field(pattern=r"[\p{L}\p{N}]")]


class Question(BaseModel):
    question: Worded = Field(max_length=LONGEST_QUERY)
    document: str | None = None
    """Its name, or the end of its path. Without one, the index should hold no answer."""
    pages: list[Annotated[int, Field(ge=1)]] = []
    evidence: list[Worded] = []
    line: int = 0

    @field_validator("document", "pages", "evidence", mode="before")
    @classmethod
    def _as_people_write_it(cls, value: object, info: ValidationInfo) -> object:
        if info.field_name == "document":
            return value or None
        if value in (None, ""):
            return []
        return value if isinstance(value, list) else [value]


def read_questions(path: str | Path) -> list[Question]:
    try:
        # Not splitlines(), which also breaks at characters that a JSON string may hold.
        lines = Path(path).read_text("utf-8-sig").split("\n")
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8. Save it in that encoding.") from None
    questions = [_parse(path, n, line) for n, line in enumerate(lines, 1) if line.strip()]
    if not questions:
        raise UsageError(f"{path} holds no questions.")
    if not any(question.document for question in questions):
        raise UsageError(f'No question in {path} names its "document", so none can be scored.')
    return questions


def _parse(path: str | Path, number: int, line: str) -> Question:
    try:
        question = Question.model_validate_json(line)
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            problem = "each line must be one whole JSON object"
        elif first["type"] == "string_pattern_mismatch":
            problem = f'"{first["loc"][0]}" holds no words'
        else:
            problem = f'"{first["loc"][0]}": {first["msg"]}'
        raise UsageError(f"{path}, line {number}: {problem}.") from None
    if not question.document and (question.pages or question.evidence):
        raise UsageError(f'{path}, line {number}: "pages" and "evidence" need a "document".')
    question.line = number
    return question
