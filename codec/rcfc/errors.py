"""The errors that we raise, which all derive from `Error`.

Two kinds must never be confused. A `StreamError` is a verdict: a peer's bitstream breaks the
specification. An `InputError` says only that the work cannot be done as it was asked.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import NamedTuple, Self


class Error(Exception):
    """The base of every error of the codec and of the conformance suite."""

    suggestions: Mapping[str, object] = MappingProxyType({})
    """Arguments that may mend it. The commands show them as options; a message never names one."""

    def suggesting(self, **arguments: object) -> Self:
        self.suggestions = arguments
        return self


class InputError(Error, ValueError):
    """An argument or a file that cannot be used. The message names the cause."""


class OutputExistsError(InputError):
    """A file of other content lies where an output would go, and nobody asked to replace it."""


class StreamError(Error):
    """A bitstream that breaks `clause` of the specification at `bit_offset`."""

    def __init__(self, code: str, clause: str, bit_offset: int, detail: str) -> None:
        super().__init__(code, clause, bit_offset, detail)
        self.code = code
        self.clause = clause
        self.bit_offset = bit_offset
        self.detail = detail

    def reworded(self, detail: str) -> "StreamError":
        same = StreamError(self.code, self.clause, self.bit_offset, detail)
        return same.suggesting(**self.suggestions)

    def __str__(self) -> str:
        return f"{self.detail} ({self.code} at bit {self.bit_offset}, clause {self.clause})"


class Fault(NamedTuple):
    """One way for a stream to be invalid. A decoder declares one for each of its checks."""

    code: str
    clause: str

    def at(self, bit_offset: int, detail: str) -> StreamError:
        return StreamError(self.code, self.clause, bit_offset, detail)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put the name of a file in front of the message of an error raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source}: {error}",)
        raise
    except StreamError as error:
        raise error.reworded(f"{source}: {error.detail}") from error
