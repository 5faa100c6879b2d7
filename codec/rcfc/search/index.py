"""`Index`: references of any rates, and their exact ranking for a query.

An index is in memory, or it is a folder that was opened. Either way it holds one `References`,
which a change replaces in one step. Every change goes through `revise`, where the rule that the
signatures of two models never mix is kept.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from threading import Lock
from typing import Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from rcfc.core.model import SIGNATURE, Model
from rcfc.core.signature import Bytes, Signature, as_bytes, settle_shape, whole_number
from rcfc.errors import InputError, naming
from rcfc.files import PathLike
from rcfc.search import storage
from rcfc.search.origins import Origin
from rcfc.search.references import References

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
        self.k, self.d = settle_shape(model, k, d)
        self.path: Path | None = None
        """The folder, if the index was opened from one."""
        self.version = storage.VERSION
        """Of the format in that folder. The first change brings it up to date."""
        self.references = References(self.k, self.d)
        self._revising = Lock()

    @classmethod
    def open(cls, path: PathLike, model: Model | None = None) -> Self:
        """Map a saved index, without reading it. Each `add` then goes to the disk at once.

        A `model` must have the signature tables that the index was built with, if it names any.
        """
        folder = Path(path).absolute()
        contents = storage.read(folder)
        with naming(path):
            _check_model(model, contents)
        index = cls(model or contents.model, k=contents.references.k, d=contents.references.d)
        index.path, index.version, index.references = folder, contents.version, contents.references
        return index

    def save(self, path: PathLike) -> None:
        """Write a copy to a new folder. Nothing is overwritten."""
        from rcfc.search import writing

        writing.create(Path(path), self.model, self.references)

    def __len__(self) -> int:
        return self.references.size

    def __repr__(self) -> str:
        return f"<Index of {len(self):,} references: k={self.k}, d={self.d}>"

    @property
    def extractors(self) -> dict[str, int]:
        """For each extractor, how many references are known to have come from a photo by it."""
        return self.references.extractors()

    def add(
        self,
        streams: Iterable[Bytes | Signature],
        names: Iterable[str] | None = None,
        *,
        extractor: str = "",
    ) -> range:
        """Add signature streams and return their ids. If one is invalid, none is added.

        `extractor` records what made their features, such as `rcfc.photos.EXTRACTOR`.
        """
        plain = self._plain(streams, "streams")
        names = [""] * len(plain) if names is None else _as_list(names, "names")
        if len(names) != len(plain):
            raise InputError(f"there are {len(plain)} streams but {len(names)} names")
        if not isinstance(extractor, str):
            raise InputError("the extractor must be a string")
        origins = [Origin(extractor=extractor)] * len(plain)
        size = self.revise(lambda old: old.extended(plain, names, origins)) if plain else len(self)
        return range(size - len(plain), size)

    def adopt_model(self) -> None:
        """Record that all the references are of the model with which the index was opened."""
        if not self.model:
            raise InputError("open the index with the model that made its references")
        self.revise(lambda references: references, adopting=True)

    def revise(self, change: Callable[[References], References], adopting: bool = False) -> int:
        """Apply a change while no other thread or process can, and return the size after it."""
        with self._revising:
            if not self.path:
                self.references = change(self.references)
                return len(self)
            from rcfc.search import writing

            with writing.locked(self.path) as contents:
                with naming(self.path):
                    self._check_writable(contents, adopting)
                after = change(contents.references)
                if self.model and not contents.model:
                    contents = writing.add_model(self.path, contents, self.model)
                writing.commit(self.path, contents, after)
                self.version, self.references = storage.VERSION, storage.read(self.path).references
            return len(self)

    def check_writable(self) -> None:
        """Raise now what `add` would raise for the model, so that no work is done in vain."""
        if self.path:
            contents = storage.read(self.path)
            with naming(self.path):
                self._check_writable(contents, adopting=False)

    def _check_writable(self, contents: storage.Contents, adopting: bool) -> None:
        _check_model(self.model, contents)
        stored = contents.references
        if (stored.k, stored.d) != (self.k, self.d) or stored.size < len(self):
            raise InputError("is no longer the index that was opened")
        if self.model and not contents.model and stored.size and not adopting:
            raise InputError(
                f"the index does not say which model made its {stored.size:,} references, so "
                f"signatures of {self.model.name} cannot join them unless it adopts that model"
            ).suggesting(adopt_model=True)

    def search(
        self,
        queries: Iterable[Bytes | Signature],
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
        if whole_number(top, "top") < 0:
            raise InputError(f"top must be 0 or more, not {top}")
        if jobs is not None and whole_number(jobs, "jobs") < 1:
            raise InputError(f"jobs must be 1 or more, not {jobs}")
        plain = self._plain(queries, "queries")
        return _ranker()(self.references, plain, int(top), weights, jobs, cluster)

    def name(self, reference: int) -> str:
        """The name that the reference with this id was given, or the empty string."""
        if not 0 <= whole_number(reference, "an id") < len(self):
            raise InputError(f"no reference has the id {reference}; there are {len(self)}")
        return self.references.name(int(reference))

    def check(self) -> None:
        """Read all of an opened index, and raise InputError if any of it is damaged."""
        for block in self.references.blocks:
            _ = block.read_words(), block.labels

    def _plain(self, streams: Iterable[Bytes | Signature], what: str) -> list[bytes]:
        listed = _as_list(streams, what)
        if set(map(type, listed)) <= {bytes}:
            return cast(list[bytes], listed)
        for stream in listed:
            if isinstance(stream, Signature) and (stream.k, stream.d) != (self.k, self.d):
                raise InputError(
                    f"a signature has k={stream.k}, d={stream.d}, "
                    f"but the index k={self.k}, d={self.d}"
                )
        return list(map(as_bytes, listed))


@cache
def _ranker() -> Callable[..., tuple[NDArray[np.int64], NDArray[np.float64]]]:
    """Numba loads at the first search. Even a repeated import would slow a small one down."""
    from rcfc.search.ranking import rank

    return rank


def _as_list(items: Iterable[Item], what: str) -> list[Item]:
    if isinstance(items, list):
        return items
    if isinstance(items, Bytes | Signature | str) or not isinstance(items, Iterable):
        raise InputError(
            f"{what} must be a sequence, not {type(items).__name__}; put one in a list"
        )
    return list(items)


def _check_model(model: Model | None, contents: storage.Contents) -> None:
    built, stored = contents.model, contents.references
    if model and built and model.hashes[SIGNATURE] != built.hashes[SIGNATURE]:
        raise InputError(f"the index was built with {built!r}, not with {model!r}")
    if model and (model.k, model.d) != (stored.k, stored.d):
        raise InputError(f"the index has k={stored.k}, d={stored.d}, unlike {model!r}")
