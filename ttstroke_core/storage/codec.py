"""Plain data to versioned, readable JSON and back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from ttstroke_core.errors import FileError

FORMAT = 1
MAX_BYTES = 128 * 2**20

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


@dataclass(frozen=True)
class _Version:
    format: int


def read(path: Path) -> bytes:
    if path.stat().st_size > MAX_BYTES or not path.is_file():
        raise FileError(path, f"is not a project file of at most {MAX_BYTES // 2**20} MB.")
    return path.read_bytes()


def encode(value: Any, saves: Mapping[str, int] | None = None) -> bytes:
    """A dataclass with one field, or one member of a list, on each line."""
    lines = b",\n".join(
        b'  "%b": %b' % (f.name.encode(), _field(getattr(value, f.name))) for f in fields(value)
    )
    return b'{"format": %d, "saves": %b, "data": {\n%b\n}}\n' % (FORMAT, to_json(saves or {}), lines)


def decode(kind: type[T], data: bytes | str, path: Path) -> Envelope[T]:
    """Check and rebuild what `encode` wrote; `path` is for the message."""
    try:
        envelope: Envelope[T] = _adapter(Envelope[kind]).validate_json(data)  # type: ignore[valid-type]
    except ValidationError as error:
        first = error.errors()[0]
        if not any(problem["loc"] in ((), ("format",)) for problem in error.errors()):
            _check_version(_adapter(_Version).validate_json(data).format, path)
        place = ".".join(map(str, first["loc"]))
        raise Damaged(path, f"is damaged ({f'{place}: ' if place else ''}{first['msg']}).") from None
    _check_version(envelope.format, path)
    return envelope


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
