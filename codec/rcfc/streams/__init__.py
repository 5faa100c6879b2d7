"""ParsedStream files of every kind: reading them under stated assumptions.

A bare stream names neither its kind nor its shape, so a `Reader` takes them from the caller or
from the file's suffix, and every result carries what was `Assumed`.
"""

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from rcfc.core.signature import Signature, decode, settle_shape, validate
from rcfc.errors import InputError, StreamError, naming
from rcfc.files import PathLike, read_stream

if TYPE_CHECKING:
    from rcfc.core.cdvs import CdvsFile
    from rcfc.core.model import Model
    from rcfc.core.query import Query

SUFFIXES = {"signature": ".rcfc", "residual": ".rcfr", "cdvs": ".cdvs", "query": ".rcfq"}
KINDS = tuple(SUFFIXES)
BARE_KINDS = ("signature", "residual")

_KIND_BY_SUFFIX = {suffix: kind for kind, suffix in SUFFIXES.items()}
_SUFFIX_LENGTH = 5


def kind_by_suffix(path: PathLike) -> str | None:
    """The kind that a file's name claims, or None if it is not named like a stream."""
    return _KIND_BY_SUFFIX.get(os.fspath(path)[-_SUFFIX_LENGTH:].lower())


class Assumed(NamedTuple):
    """What a stream was taken to be. A CDVS file states its own shape, so it has no k or d."""

    kind: str
    k: int | None = None
    d: int | None = None
    model: "Model | None" = None

    def __str__(self) -> str:
        if self.kind == "cdvs":
            return "CDVS file"
        of_model = f" of model {self.model.name}" if self.model else ""
        return f"{self.kind}{of_model} with k={self.k}, d={self.d}"

    def as_json(self) -> dict[str, object]:
        return self._asdict() | {"model": self.model and self.model.name}


@dataclass(frozen=True)
class ParsedStream:
    """A stream that was accepted."""

    assumed: Assumed
    data: bytes
    signature: Signature
    """A signature itself, a residual's XOR words, a CDVS file's mean words or a query's result."""
    cdvs: "CdvsFile | None" = None
    query: "Query | None" = None


class Reader:
    """Reads streams as `kind`, or else as their suffix says, or else as signatures."""

    def __init__(
        self,
        kind: str | None = None,
        model: "Model | None" = None,
        k: int | None = None,
        d: int | None = None,
    ) -> None:
        if kind not in (None, *KINDS):
            raise InputError(f"the kind of a stream is one of {', '.join(KINDS)}, not {kind!r}")
        self.kind = kind
        self.stated_model = model
        self.k, self.d = settle_shape(model, k, d)
        self._assumed = {bare: Assumed(bare, self.k, self.d, model) for bare in BARE_KINDS}
        self._assumed["cdvs"] = Assumed("cdvs")

    @cached_property
    def model(self) -> "Model":
        """The stated model, or else the default one, which is loaded only if it is needed."""
        from rcfc.models import load_model

        model = self.stated_model or load_model()
        if (self.k, self.d) != (model.k, model.d):
            error = InputError(f"this needs a model, not just k={self.k}, d={self.d}")
            raise error.suggesting(model="M")
        return model

    def assume(self, path: PathLike) -> Assumed:
        kind = self.kind or kind_by_suffix(path) or "signature"
        return self._assumed.get(kind) or Assumed(kind, self.k, self.d, self.model)

    def read(self, path: PathLike) -> ParsedStream:
        """Read and decode a file. Errors name it."""
        data = read_stream(path)
        with naming(path):
            return parse(data, self.assume(path))


def parse(data: bytes, assumed: Assumed) -> ParsedStream:
    """Decode strictly. A StreamError says what was assumed, and what the data looks like."""
    try:
        return parse_plainly(data, assumed)
    except StreamError as error:
        from rcfc.streams.hints import explain

        raise explain(error, data, assumed) from None


def check(data: bytes, assumed: Assumed) -> int:
    """Count the Gaussians of a stream that `parse` accepts. Bare streams are not unpacked."""
    kind, k, d, _ = assumed
    if k and d and kind in BARE_KINDS:
        try:
            return validate(data, k, d)
        except StreamError:
            pass
    return len(parse(data, assumed).signature)


def parse_plainly(data: bytes, assumed: Assumed) -> ParsedStream:
    """`parse`, with the decoder's own error."""
    if assumed.kind == "cdvs":
        from rcfc.core.cdvs import read_cdvs

        file = read_cdvs(data)
        return ParsedStream(assumed, data, file.mean, cdvs=file)
    if assumed.kind == "query":
        from rcfc.core.query import decode_query

        assert assumed.model
        query = decode_query(data, assumed.model)
        return ParsedStream(assumed, data, query.signature, query=query)
    assert assumed.k and assumed.d
    return ParsedStream(assumed, data, decode(data, assumed.k, assumed.d))
