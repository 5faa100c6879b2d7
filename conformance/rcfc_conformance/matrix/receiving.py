"""One party as a receiver: it decodes the senders' streams, and ranks its references for them.

Most streams of two good encoders are the same, so each question is asked once.

A `rank` request carries its references, so asking for every whole ranking would send the set once
for each query. On a large set a matcher therefore ranks an excerpt: the references that we rank
best, where accuracy is decided, and others from all through our ranking. Its order of those takes
their places in ours. A right matcher so gets exactly the mAP of whole rankings.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc import Model
from rcfc.toolkit import Floats, Manifest, average_precision
from rcfc_conformance.matrix.parties import Job, Party, case_for
from rcfc_conformance.profiles.matcher.operations import RANK
from rcfc_conformance.profiles.signature_decoder.operations import DECODE
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.progress import Progress
from rcfc_conformance.protocol.terms import FAIL, PASS

# The hexadecimal of one request must stay within the 17 MB of the protocol.
MAX_RANKED_BYTES = 8_000_000
MAX_RANKED = 65_535
REFERENCES_SENT = 100_000
"""To a matcher, for all of one sender's queries, unless that makes an excerpt too short."""
SHORTEST_EXCERPT = 32
WHOLE_RANKINGS = 2
"""The first requests are as long as they can be, because some faults show only in a long list."""
_SCORES_AT_ONCE = 1 << 18

Order = NDArray[np.int64]


class _Found(NamedTuple):
    precision: float
    """The query's average precision in percent, or NaN if no reference is relevant to it."""
    agreed: bool
    """Whether the receiver's order was ours."""


class Receiver:
    def __init__(
        self, party: Party, holder: Party, manifest: Manifest, model: Model, budget: int
    ) -> None:
        """`holder` made the references, at `budget` bytes."""
        self._party, self._manifest, self._model = party, manifest, model
        self._references = [self._stream(holder, Job(file, budget)) for file in manifest.references]
        self._index = rcfc.Index(model)
        self._index.add(self._references)
        self._labels = np.unique(manifest.groups, return_inverse=True)[1]
        self._files = np.array(manifest.references)
        self._longest = min(
            MAX_RANKED, MAX_RANKED_BYTES // (max(map(len, self._references)) + len(", "))
        )
        self._decoded: dict[bytes, bool] = {}
        self._found: dict[tuple[Job, bytes], _Found] = {}

    def decode(self, sender: Party, progress: Progress) -> list[bool]:
        """For each of the sender's valid streams, whether the receiver decodes it rightly."""
        if not self._party.answers(DECODE):
            return []
        unit = f"stream to {self._party.name}"
        for job, stream in progress(sender.streams.items(), len(sender.streams), unit):
            if stream not in self._decoded:
                case = case_for(DECODE, self._model, None, stream=stream)
                result = self._party.ask(case, self._about(job, sender))
                self._decoded[stream] = result.outcome == PASS
        return [self._decoded[stream] for stream in sender.streams.values()]

    def search(
        self, sender: Party, jobs: Sequence[Job], progress: Progress
    ) -> tuple[Floats, list[bool]]:
        """Each query's average precision, and whether the receiver's own matcher agreed with us."""
        queries = [(job, self._stream(sender, job)) for job in jobs]
        new = [query for query in queries if query not in self._found]
        orders = zip(new, self._right_orders([stream for _, stream in new]), strict=True)
        has_matcher = self._party.answers(RANK)
        for (job, stream), right in progress(orders, len(new), f"query to {self._party.name}"):
            order = self._ask(stream, right, self._about(job, sender)) if has_matcher else right
            agreed = order is not None and np.array_equal(order, right)
            # With no order the references stay as they are listed, as for an empty signature.
            precision = self._precision(job.file, np.sort(right) if order is None else order)
            self._found[job, stream] = _Found(precision, agreed)
        precisions, agreements = zip(*map(self._found.__getitem__, queries), strict=True)
        return np.array(precisions), list(agreements) if has_matcher else []

    def _right_orders(self, queries: Sequence[bytes]) -> Iterator[Order]:
        count = len(self._references)
        step = max(1, _SCORES_AT_ONCE // count)
        for start in range(0, len(queries), step):
            yield from self._index.search(queries[start : start + step], top=count, jobs=1)[0]

    def _ask(self, query: bytes, right: Order, about: str) -> Order | None:
        """Our order, with an excerpt of it in the order of the receiver's matcher."""
        length = max(SHORTEST_EXCERPT, REFERENCES_SENT // len(self._manifest.queries))
        if len(self._found) < WHOLE_RANKINGS:
            length = len(right)
        places = _excerpt(len(right), min(length, self._longest))
        # Ties go to the earlier reference, so the request keeps the order of the manifest.
        sent = np.sort(right[places])
        expected = {"order": np.searchsorted(sent, right[places]).tolist()}
        references = [self._references[number] for number in sent.tolist()]
        case = case_for(RANK, self._model, expected, query=query, references=references)
        answer = _permutation(self._party.ask(case, about), len(sent))
        if answer is None:
            return None
        order = right.copy()
        order[places] = sent[answer]
        return order

    def _precision(self, query: int, order: Order) -> float:
        """As in `rcfc evaluate`: a query is left out of its own ranking."""
        files = self._files[order]
        hits = self._labels[files[files != query]] == self._labels[query]
        is_answerable = self._manifest.groups[query] and hits.any()
        return 100 * average_precision(hits) if is_answerable else np.nan

    def _stream(self, party: Party, job: Job) -> bytes:
        return party.streams.get(job, bytes(self._model.k // 8))

    def _about(self, job: Job, sender: Party) -> str:
        return f"{self._manifest.files[job.file]} at {job.budget} bytes, from {sender.name}"


def _excerpt(count: int, length: int) -> Order:
    """Rising places among `count`: the first half of `length`, and the rest evenly spread."""
    if count <= length:
        return np.arange(count)
    best, rest = length // 2, length - length // 2
    return np.concatenate([np.arange(best), best + np.arange(rest) * (count - best) // rest])


def _permutation(result: Result, count: int) -> list[int] | None:
    """The order in a reply, if it holds each reference once."""
    if not result.reply or result.outcome not in (PASS, FAIL):
        return None
    order = result.reply.fields.get("order")
    if not isinstance(order, list) or any(type(place) is not int for place in order):
        return None
    return order if sorted(order) == list(range(count)) else None
