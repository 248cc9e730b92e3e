"""Decides which bytes of a file a free connection should fetch."""

import time
from collections.abc import Collection
from dataclasses import dataclass, field

from gpusetup.download.replies import Reply
from gpusetup.download.spans import Span, Spans

FIRST_PIECE = 1024 * 1024  # while the speed is unknown
_SMALLEST_PIECE = 256 * 1024
# Long enough to hide a request's round trip, short enough for the file to fill from its start.
_PIECE_SECONDS = 10
_SHORTEST_PIECE_SECONDS = 0.25
_SHORTEST_WHILE_FILES_WAIT_SECONDS = 2
_WORTH_SHARING_SECONDS = 1.5
_HOPELESSLY_SLOWER = 8


@dataclass(eq=False)
class Piece:
    """The bytes that one request is responsible for."""

    start: int
    end: int  # shrinks when another connection takes a share
    stall_seconds: float
    received: int = 0
    new_bytes: int = 0
    reply: Reply | None = None
    began: float = field(default_factory=time.monotonic)
    heard: float = field(default_factory=time.monotonic)

    @property
    def position(self) -> int:
        return self.start + self.received

    def speed(self) -> float:
        return self.received / max(time.monotonic() - self.began, 0.001)


def unclaimed(missing: list[Span], pieces: Collection[Piece]) -> list[Span]:
    claimed = Spans((piece.start, piece.end) for piece in pieces)
    return [gap for start, end in missing for gap in claimed.gaps(start, end)]


def smallest_piece(speed: float, *, files_wait: bool) -> int:
    seconds = _SHORTEST_WHILE_FILES_WAIT_SECONDS if files_wait else _SHORTEST_PIECE_SECONDS
    return max(int(speed * seconds), _SMALLEST_PIECE) if speed else FIRST_PIECE


def next_span(free: list[Span], speed: float, connections: int, smallest: int) -> Span:
    """Pieces shrink towards the end of the file, so that all connections finish together."""
    fair_share = sum(end - start for start, end in free) // connections
    length = max(min(int(speed * _PIECE_SECONDS), fair_share), smallest)
    start, end = free[0]
    return start, end if end - start < length * 1.25 else start + length


def take_from_slowest(pieces: Collection[Piece], speed: float) -> Span | None:
    """Shorten the piece that would finish last, and return what it gave up."""

    def seconds_left(piece: Piece) -> float:
        return (piece.end - piece.position) / piece.speed()

    now = time.monotonic()
    measured = [piece for piece in pieces if piece.received and now - piece.began > 0.5]
    slowest = max(measured, key=seconds_left, default=None)
    if slowest is None or seconds_left(slowest) < _WORTH_SHARING_SECONDS:
        return None
    left, end = slowest.end - slowest.position, slowest.end
    if slowest.speed() * _HOPELESSLY_SLOWER < speed:
        slowest.end = slowest.position
    elif left >= _SMALLEST_PIECE // 2:
        slowest.end -= left // 2
    return (slowest.end, end) if slowest.end < end else None
