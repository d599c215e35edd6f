"""Other tools' JSON, checked against the shape that each format gives it."""

import json
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter, ValidationError

from ttstroke_core.errors import FileError
from ttstroke_core.formats.files import MAX_ITEMS, check_count, read_bytes

T = TypeVar("T")


def _text(value: object) -> object:
    if isinstance(value, str | int | float):
        return str(value).strip().encode(errors="replace").decode()  # JSON can hold half a character.
    return "" if value is None else value


Text = Annotated[str, BeforeValidator(_text)]
"""A name, which some files give as a number or as null."""
Number = FiniteFloat
# Listing every fault of a large file would take more memory than reading it.
Many = Annotated[list[T], Field(fail_fast=True)]
Keyed = Annotated[dict[str, T], Field(fail_fast=True)]


def read_json(path: Path) -> Any:
    data = read_bytes(path)
    check_count(path, data.count(b"{"), "objects")
    check_count(path, data.count(b"["), "lists")
    check_count(path, data.count(b","), "values", 10 * MAX_ITEMS)
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid JSON: {error}.") from None


def json_bytes(value: object) -> bytes:
    """ASCII only, since some tools read JSON in the system's own encoding."""
    return json.dumps(value).encode() + b"\n"


def shaped(path: Path, data: object, shape: TypeAdapter[T], kind: str) -> T:
    """JSON checked against the shape that a format gives it."""
    try:
        return shape.validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        place = "/".join(map(str, first["loc"]))[:200] or "the top"
        fault = "Input should be an object" if first["type"] == "dataclass_type" else first["msg"]
        raise FileError(path, f"is not laid out as {kind}. At {place}: {fault}.") from None
