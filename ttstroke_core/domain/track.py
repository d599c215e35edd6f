"""Finding what lies at a place in a video without going through everything."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from operator import attrgetter, sub
from typing import Generic, TypeVar

from ttstroke_core.domain.span import Span
from ttstroke_core.domain.stroke import Mark, Stroke, Suggestion

T = TypeVar("T", bound=Stroke | Suggestion | Mark, covariant=True)

first_frame = attrgetter("span.begin")


class Track(Generic[T]):
    """Things with spans, in order of their first frame."""

    def __init__(self, items: Iterable[T] = ()) -> None:
        self.items = sorted(items, key=first_frame)
        self.begins = [item.span.begin for item in self.items]
        self.ends = [item.span.end for item in self.items]
        self._longest = max(map(sub, self.ends, self.begins), default=0)

    def __iter__(self) -> Iterator[T]:
        return iter(self.items)

    def __len__(self) -> int:
        return len(self.items)

    def __contains__(self, item: Stroke | Suggestion | Mark) -> bool:
        begin = item.span.begin
        return item in self.items[bisect_left(self.begins, begin) : bisect_right(self.begins, begin)]

    def overlapping(self, span: Span) -> list[T]:
        first, last = (
            bisect_right(self.begins, span.begin - self._longest),
            bisect_left(self.begins, span.end),
        )
        return [item for item in self.items[first:last] if item.span.end > span.begin]

    def at(self, frame: int) -> list[T]:
        return self.overlapping(Span(frame, frame + 1))
