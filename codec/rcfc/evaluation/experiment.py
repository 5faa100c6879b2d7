"""Measure configurations on retrieval sets whose files are read once.

A configuration says how queries and references are sent and compared. The papers' experiments are
sweeps over many of them, so each file is encoded once for each coding, and only the latest codings
are kept. Rankings are made a batch of queries at a time, which bounds the memory.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from rcfc.core.features import Features
from rcfc.core.model import Model
from rcfc.core.signature import stream_size
from rcfc.errors import InputError, naming
from rcfc.evaluation.metrics import RECALL_AT, Metrics, Ranking, mean_metrics, measure, rank
from rcfc.inputs.manifest import Manifest
from rcfc.models.floats import dequantise
from rcfc.search import Index
from rcfc.search.coding import Coding, Content, Received

if TYPE_CHECKING:
    from rcfc.geometry import Prepared

Value = TypeVar("Value")

# The matcher of the unquantised Fisher vector, beside "cosine" and "weighted" for signatures.
FISHER = "fisher"
_SCORES_AT_ONCE = 1 << 22
# Each side of a configuration, and the two of the one before it.
_CODINGS_KEPT = 4
_NO_FEATURES = Features(np.empty((0, 128), np.uint8), np.empty((0, 4), np.float32), (1, 1))


@dataclass(frozen=True)
class Configuration:
    model: Model
    query: Coding = Coding()  # noqa: RUF009 (frozen)
    reference: Coding = Coding()  # noqa: RUF009
    matcher: str = "cosine"
    verify: bool = False

    def __post_init__(self) -> None:
        # What cannot work fails here, rather than after all the photos are read.
        if self.matcher not in ("cosine", "weighted", FISHER):
            raise InputError(f"the matcher is cosine, weighted or {FISHER}, not {self.matcher!r}")
        _ = self.weights
        for coding in self.query, self.reference:
            coding.send(_NO_FEATURES, self.model)

    @property
    def weights(self) -> tuple[int, ...] | None:
        return self.model.weights if self.matcher == "weighted" else None

    @property
    def baseline(self) -> str | None:
        """The name of the papers' baseline, if this is one."""
        if self.matcher == FISHER:
            return "Fisher vector"
        return "CFV" if self.query == self.reference == every_sign(self.model) else None


class Measurement(NamedTuple):
    configuration: Configuration
    sets: dict[Path, Metrics]
    """By manifest."""
    global_bytes: float
    """The mean over all queries, like `query_bytes`."""
    query_bytes: float
    reference_bytes: float

    @property
    def mean(self) -> Metrics:
        """Each set counts alike, whatever its size."""
        return mean_metrics(list(self.sets.values()))


def every_sign(model: Model) -> Coding:
    """The compressed Fisher vector, CFV: no Gaussian is left out."""
    return Coding(stream_size(model.k, model.k, model.d))


class Experiment:
    """Retrieval sets, with the features or the stream of each of their files."""

    def __init__(
        self,
        manifests: Sequence[Manifest],
        contents: Mapping[Path, Content],
        depths: Sequence[int] = RECALL_AT,
    ) -> None:
        self.manifests = manifests
        self.contents = contents
        self.depths = depths
        self._received = lru_cache(_CODINGS_KEPT)(self._sender)

    def run(
        self,
        configuration: Configuration,
        watch: Callable[[Iterator[Ranking], int], Iterable[Ranking]] = lambda rankings, _: rankings,
    ) -> Measurement:
        """`watch` sees each set's rankings and their number, to show progress."""
        send_query = self._received(configuration.model, configuration.query)
        send_reference = self._received(configuration.model, configuration.reference)
        sets, sent, stored = {}, [], []
        for manifest in self.manifests:
            queries = [manifest.files[position] for position in manifest.queries]
            references = [manifest.files[position] for position in manifest.references]
            ours, theirs = _each(send_query, queries), _each(send_reference, references)
            if configuration.matcher == FISHER:
                rankings = self._fisher_rankings(configuration.model, queries, references)
            else:
                rankings = _signature_rankings(configuration, ours, theirs)
            if configuration.verify:
                prepared = (
                    _each(lambda file: _prepare(send_query(file)), queries),
                    _each(lambda file: _prepare(send_reference(file)), references),
                )
                rankings = _verified(rankings, *prepared)
            sets[manifest.path] = measure(manifest, watch(rankings, len(queries)), self.depths)
            sent += [(query.global_bytes, query.total_bytes) for query in ours]
            stored += [reference.total_bytes for reference in theirs]
        if configuration.matcher == FISHER:
            size = np.float32().nbytes * configuration.model.k * configuration.model.d
            return Measurement(configuration, sets, size, size, size)
        global_bytes, query_bytes = np.mean(sent, axis=0).tolist()
        return Measurement(configuration, sets, global_bytes, query_bytes, float(np.mean(stored)))

    def _sender(self, model: Model, coding: Coding) -> Callable[[Path], Received]:
        """Sets share distractors and configurations share references: each is encoded once."""

        @cache
        def send(file: Path) -> Received:
            received = coding.send(self.contents[file], model)
            k, d = received.signature.k, received.signature.d
            if (k, d) != (model.k, model.d):
                raise InputError(f"has k={k}, d={d}, so it needs a model of that shape")
            return received

        return send

    def _fisher_rankings(
        self, model: Model, queries: list[Path], references: list[Path]
    ) -> Iterator[Ranking]:
        """Cosines of eq. (5) after a signed square root, as Perronnin et al. normalise it."""
        floats = dequantise(model)

        def vector(file: Path) -> NDArray[np.float64]:
            content = self.contents[file]
            if not isinstance(content, Features):
                raise InputError("is a stream, and the Fisher vector needs descriptors")
            gradient = floats.fisher_vector(content.descriptors).ravel()
            roots: NDArray[np.float64] = np.sign(gradient) * np.sqrt(np.abs(gradient))
            return roots / (np.linalg.norm(roots) or 1.0)

        # Whole numbers under 2²⁴: the products are exact, so equal references tie on any BLAS.
        unit = 2.0**24
        theirs = np.rint(np.array(_each(vector, references)) * unit)
        for batch in _batches(queries, len(references)):
            yield from map(
                rank, np.rint(np.array(_each(vector, batch)) * unit) @ theirs.T / unit**2
            )


def _signature_rankings(
    configuration: Configuration, queries: list[Received], references: list[Received]
) -> Iterator[Ranking]:
    index = Index(configuration.model)
    index.add([bytes(reference.signature) for reference in references])
    for batch in _batches(queries, len(references)):
        streams = [bytes(query.signature) for query in batch]
        yield from map(Ranking, *index.search(streams, len(references), configuration.weights))


def _verified(
    rankings: Iterator[Ranking], queries: list["Prepared"], references: list["Prepared"]
) -> Iterator[Ranking]:
    """A match scores its inliers, which puts it above any global score."""
    from rcfc.geometry import SHORTLIST, rerank

    for query, (ids, scores) in zip(queries, rankings, strict=True):
        order, verdicts = rerank(query, [references[number] for number in ids[:SHORTLIST]])
        raised = [v.inliers if v.match else s for v, s in zip(verdicts, scores, strict=False)]
        ids[:SHORTLIST], scores[:SHORTLIST] = ids[order], np.take(raised, order)
        yield Ranking(ids, scores)


def _prepare(received: Received) -> "Prepared":
    from rcfc.geometry import prepare

    if received.features is None:
        raise InputError("has no positions to verify; list photos, queries or .npz with keypoints")
    return prepare(received.features)


def _each(function: Callable[[Path], Value], files: list[Path]) -> list[Value]:
    values = []
    for file in files:
        with naming(file):
            values.append(function(file))
    return values


def _batches(queries: list[Value], references: int) -> Iterator[list[Value]]:
    size = max(1, _SCORES_AT_ONCE // references)
    return (queries[start : start + size] for start in range(0, len(queries), size))
