"""Plain data to versioned, readable JSON and back."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import SchemaValidator, to_json

from ttstroke_core.errors import FileError

FORMAT = 1
MAX_BYTES = 128 * 2**20
MAX_VALUES = 5_000_000  # A stroke has about ten.

_START = re.compile(rb'\s*\{\s*"format"\s*:\s*(\d+)')
_SAVES = re.compile(rb'"saves": (\{[^{}]*\})')
# By kind of value: stop at the first fault, bound numbers, and take a misspelt key for damage, or the next
# save would drop what it holds.
_RULES: dict[str, dict[str, Any]] = {
    "tuple": {"fail_fast": True},
    "dict": {"fail_fast": True},
    "int": {"ge": -(2**40), "le": 2**40},
    "dataclass-args": {"extra_behavior": "forbid"},
}

T = TypeVar("T")


class Damaged(FileError):
    """A file that is not what this program writes."""


class TooNew(FileError):
    """A file from a later version, which is left untouched."""


@dataclass(frozen=True)
class Envelope(Generic[T]):
    format: int
    data: T
    saves: dict[str, int] = field(default_factory=dict)  # how many of each recent writer's edits it holds
    snapshot: bool = False  # A live file that says so was put there by a person, on purpose.


@dataclass(frozen=True)
class _Version:
    format: int


def vet(path: Path) -> bool:
    """Refuse a file that is too large or too new, without reading it all. Returns whether it looks ours."""
    with path.open("rb", buffering=0) as file:
        _check_size(os.fstat(file.fileno()).st_size, path)
        start = _START.match(file.read(64))
    if start:
        _check_version(int(start[1]), path)
    return start is not None


def read(path: Path) -> bytes:
    _check_size(path.stat().st_size, path)
    if not path.is_file():
        raise FileError(path, "is not a file.")
    return within_limits(path.read_bytes(), path)


def within_limits(data: bytes, path: Path) -> bytes:
    """What is written must pass this too, or it could not be read again."""
    _check_size(len(data), path)
    if data.count(b",") > MAX_VALUES:
        raise FileError(path, f"has more than the limit of {MAX_VALUES:,} values for a project file.")
    return data


def encode(value: Any, saves: Mapping[str, int] | None = None) -> bytes:
    """A dataclass with one field, or one member of a list, on each line."""
    lines = b",\n".join(
        b'  "%b": %b' % (f.name.encode(), _field(getattr(value, f.name))) for f in fields(value)
    )
    return b'{"format": %d, "saves": %b, "data": {\n%b\n}}\n' % (FORMAT, to_json(saves or {}), lines)


def as_snapshot(data: bytes) -> bytes:
    return data.replace(b'"saves"', b'"snapshot": true, "saves"', 1)


def saves_in(path: Path) -> dict[str, int]:
    """A file's `saves`, without reading the rest; none if they cannot be made out."""
    with suppress(OSError, ValidationError):
        if path.is_file():
            with path.open("rb") as file:
                if found := _SAVES.search(file.readline(4096)):
                    return dict(_adapter(dict[str, int]).validate_json(found[1]))
    return {}


def decode(kind: type[T], data: bytes | str, path: Path) -> Envelope[T]:
    """Check and rebuild what `encode` wrote; `path` is for the message."""
    try:
        envelope: Envelope[T] = _validator(Envelope[kind]).validate_json(data)  # type: ignore[valid-type]
    except ValidationError as error:
        with suppress(ValidationError):
            _check_version(_adapter(_Version).validate_json(data).format, path)
        raise Damaged(path, f"is damaged ({_first_fault(error)}).") from None
    _check_version(envelope.format, path)
    return envelope


def _first_fault(error: ValidationError) -> str:
    if error.error_count() > 1000:  # Listing them would take a long time.
        return f"{error.error_count():,} faults"
    first = error.errors()[0]
    return ": ".join(filter(None, (".".join(map(str, first["loc"]))[:80], first["msg"])))


def _check_size(size: int, path: Path) -> None:
    if size > MAX_BYTES:
        raise FileError(path, f"is larger than the limit of {MAX_BYTES // 2**20} MB for a project file.")


def _check_version(version: int, path: Path) -> None:
    if version > FORMAT:
        raise TooNew(path, f"was written by a newer TTStroke (format {version}). Upgrade to open it.")


def _field(value: Any) -> bytes:
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        # One call for each member also lets the window's thread run while a long list is saved.
        kind: type = type(value[0])
        dump = _adapter(kind).serializer.to_json
        return b"[\n    %b\n  ]" % b",\n    ".join([dump(item, exclude_none=True) for item in value])
    return to_json(value)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@cache
def _validator(kind: Any) -> SchemaValidator:
    return SchemaValidator(_with_rules(_adapter(kind).core_schema))


def _with_rules(schema: Any) -> Any:
    """The rules are added to pydantic's schema so that the domain's classes need not know pydantic."""
    if isinstance(schema, list):
        return list(map(_with_rules, schema))
    if isinstance(schema, dict):
        rules = _RULES.get(str(schema.get("type")), {})
        return {key: _with_rules(value) for key, value in schema.items()} | rules
    return schema
