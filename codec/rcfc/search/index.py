"""`Index`: references of any rates, and their exact ranking for a query."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from rcfc.core.matcher import check_weights
from rcfc.core.model import SIGNATURE, Model
from rcfc.core.signature import Bytes, Signature, check_shape, decode, whole_number
from rcfc.errors import InputError, naming
from rcfc.files import PathLike
from rcfc.search import storage
from rcfc.search.blocks import BLOCK_SIZE, Block, Source

if TYPE_CHECKING:
    from rcfc.search.filling import Stream

Item = TypeVar("Item")


class Index:
    """An index in memory for the signatures of `model`, or for any of shape `k` and `d`.

    References get the ids 0, 1, 2... in the order in which they are added. Threads may search an
    index while another adds to it.
    """

    def __init__(
        self, model: Model | None = None, *, k: int | None = None, d: int | None = None
    ) -> None:
        if model is not None and not isinstance(model, Model):
            raise InputError("give a Model from load_model(), or name the shape: Index(k=, d=)")
        self.model = model
        self.k = (model.k if model else 128) if k is None else k
        self.d = (model.d if model else 32) if d is None else d
        check_shape(self.k, self.d)
        if model and (self.k, self.d) != (model.k, model.d):
            raise InputError(f"model {model.name} has k={model.k}, d={model.d}; leave out k and d")
        self.path: Path | None = None
        """The folder, if the index was opened from one."""
        self._blocks: Sequence[Source] = ()
        self._adding = Lock()

    @classmethod
    def open(cls, path: PathLike, model: Model | None = None) -> Self:
        """Map a saved index, without reading it. Each `add` then goes to the disk at once.

        A `model` must have the signature tables that the index was built with, if it names any.
        """
        folder = Path(path).absolute()
        contents = storage.read(folder)
        with naming(path):
            _check_model(model, contents)
        index = cls(model or contents.model, k=contents.k, d=contents.d)
        index.path, index._blocks = folder, contents.blocks
        return index

    def save(self, path: PathLike) -> None:
        """Write a copy to a new folder. Nothing is overwritten."""
        from rcfc.search import writing

        folder = Path(path)
        writing.check_vacant(folder)
        with writing.locked(folder):
            empty = storage.Contents(self.k, self.d, self.model)
            writing.create(folder, empty, map(_with_names, self._blocks))

    def __len__(self) -> int:
        return _count(self._blocks)

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} references: k={self.k}, d={self.d}>"

    def add(self, streams: Iterable[Stream], names: Iterable[str] | None = None) -> range:
        """Add signature streams and return their ids. If one is invalid, none is added."""
        from rcfc.search.filling import extend

        streams = _as_list(streams, "streams")
        names = None if names is None else _as_list(names, "names")
        if names is not None and len(names) != len(streams):
            raise InputError(f"there are {len(streams)} streams but {len(names)} names")
        with self._adding:
            before = self._blocks
            if streams and self.path:
                from rcfc.search import writing

                with writing.locked(self.path):
                    contents = storage.read(self.path)
                    with naming(self.path):
                        _check_model(self.model, contents)
                    if (contents.k, contents.d) != (self.k, self.d):
                        raise InputError(f"{self.path}: is no longer the index that was opened")
                    before = contents.blocks
                    writing.append(self.path, contents, extend(self._tail(before), streams, names))
                    self._blocks = storage.read(self.path).blocks
            elif streams:
                full = before[: _count(before) // BLOCK_SIZE]
                self._blocks = [*full, *extend(self._tail(before), streams, names)]
            return range(_count(before), len(self))

    def search(
        self,
        queries: Iterable[Stream],
        top: int = 500,
        weights: Sequence[int] | None = None,
        *,
        jobs: int | None = None,
        cluster: str | None = None,
    ) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Return ids and scores, with a row per query and min(top, len(self)) columns, best first.

        Order and scores are exactly those of `rcfc.score` with the same `weights`; ties go to the
        earlier reference. The work runs on `jobs` threads (by default one per core), or on the
        Dask cluster at the address `cluster`.
        """
        from rcfc.search.filling import stream_bytes
        from rcfc.search.ranking import Matcher, rank

        if whole_number(top, "top") < 0:
            raise InputError(f"top must be 0 or more, not {top}")
        if jobs is not None and whole_number(jobs, "jobs") < 1:
            raise InputError(f"jobs must be 1 or more, not {jobs}")
        signatures = []
        for number, query in enumerate(_as_list(queries, "queries")):
            with naming(f"query {number}"):
                signatures.append(decode(stream_bytes(query, self.k, self.d), self.k, self.d))
        matcher = Matcher.of(None if weights is None else check_weights(weights, self.d), self.d)
        blocks = self._blocks
        return rank(blocks, signatures, min(int(top), _count(blocks)), matcher, jobs, cluster)

    def name(self, reference: int) -> str:
        """The name that the reference with this id was given, or the empty string."""
        if not 0 <= whole_number(reference, "an id") < len(self):
            raise InputError(f"no reference has the id {reference}; there are {len(self)}")
        block, position = divmod(int(reference), BLOCK_SIZE)
        return self._blocks[block].names[position]

    def check(self) -> None:
        """Read all of an opened index, and raise InputError if any of it is damaged."""
        for source in self._blocks:
            _with_names(source)

    def _tail(self, blocks: Sequence[Source]) -> Block:
        if _count(blocks) % BLOCK_SIZE:
            return _with_names(blocks[-1])
        return Block.empty(self.k, self.d)


def _count(blocks: Sequence[Source]) -> int:
    return (len(blocks) - 1) * BLOCK_SIZE + blocks[-1].size if blocks else 0


def _with_names(source: Source) -> Block:
    return replace(source.load(), names=source.names)


def _as_list(items: Iterable[Item], what: str) -> list[Item]:
    if isinstance(items, Bytes | Signature | str) or not isinstance(items, Iterable):
        raise InputError(
            f"{what} must be a sequence, not {type(items).__name__}; put one in a list"
        )
    return items if isinstance(items, list) else list(items)


def _check_model(model: Model | None, contents: storage.Contents) -> None:
    built = contents.model
    if model and built and model.hashes[SIGNATURE] != built.hashes[SIGNATURE]:
        raise InputError(f"the index was built with {built!r}, not with {model!r}")
    if model and (model.k, model.d) != (contents.k, contents.d):
        raise InputError(f"the index has k={contents.k}, d={contents.d}, unlike {model!r}")
