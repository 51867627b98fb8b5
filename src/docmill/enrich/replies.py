"""The JSON that a model was asked for."""

from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from docmill.errors import PassingFault

T = TypeVar("T")
UNUSABLE = "The model's reply was not in the form asked for."


def read_object(reply: str, form: TypeAdapter[T]) -> T:
    """Models like to put a code fence or a remark around it."""
    try:
        return form.validate_json(reply[reply.find("{") : reply.rfind("}") + 1])
    except ValidationError:
        raise PassingFault(UNUSABLE) from None
