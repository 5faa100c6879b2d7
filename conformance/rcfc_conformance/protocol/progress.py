"""How the library lets its caller show the progress of long work, without printing anything."""

from collections.abc import Callable, Iterable
from typing import Any

Progress = Callable[[Iterable[Any], int | None, str], Iterable[Any]]
"""Passes on some items, given their number if known and their name, and may show its progress."""


def no_progress(items: Iterable[Any], total: int | None, unit: str) -> Iterable[Any]:
    return items
