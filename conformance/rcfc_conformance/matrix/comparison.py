"""One implementation's queries against another's references: docs/interoperability.md.

An answer that is lost or invalid is listed as a problem, and then counts as an empty signature.
"""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import rcfc
from rcfc import InputError, Model, Signature
from rcfc.toolkit import (
    Manifest,
    PathLike,
    Ranking,
    capacity,
    measure,
    naming,
    read_descriptors,
    read_manifest,
    shared_distances,
)
from rcfc_conformance.drivers import Driver, crashed
from rcfc_conformance.drivers.adapter import Adapter
from rcfc_conformance.matrix.results import MatrixReport, Pair, PartyReport, Problem
from rcfc_conformance.profiles.matcher.operations import RANK
from rcfc_conformance.profiles.signature_decoder.operations import DECODE
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.claim import Claim
from rcfc_conformance.protocol.judging import Result, judge
from rcfc_conformance.protocol.messages import Fields, Lost, Reply, Response
from rcfc_conformance.protocol.operation import AnyOperation
from rcfc_conformance.protocol.progress import Progress
from rcfc_conformance.protocol.terms import (
    EXACT,
    FAIL,
    INTEROPERABLE,
    NOT_RUN,
    PASS,
    Level,
    lowest_level,
)

OURS = "rcfc"
ENCODER, DECODER, MATCHER = ENCODE.profile, DECODE.profile, RANK.profile
# All references go in one request, whose hexadecimal must stay within the 17 MB of the protocol.
MAX_RANKED_BYTES = 8_000_000
MAX_RANKED = 65_535
_MAX_LOST_IN_A_ROW = 5


class Job(NamedTuple):
    file: int
    """A position in the manifest's files."""
    budget: int


@dataclass(eq=False)
class Party:
    """An implementation, and what has come from it. Ours has no driver."""

    name: str
    claim: Claim
    driver: Driver | None = None
    signatures: dict[Job, Signature] = field(default_factory=dict)
    """Its valid streams."""
    level: Level | None = None
    problems: list[Problem] = field(default_factory=list)
    _lost_in_a_row: dict[str, int] = field(default_factory=dict)

    def does(self, profile: str) -> bool:
        return profile in self.claim.profiles

    def ask(self, case: Case, about: str) -> Result:
        """Judge its answer, and note a problem. One that keeps dying is asked no more."""
        assert self.driver
        lost = self._lost_in_a_row.get(case.operation.name, 0)
        response: Response = Lost(NOT_RUN, f"gave up after {lost} lost answers in a row")
        if lost < _MAX_LOST_IN_A_ROW:
            try:
                response = self.driver.ask(case, case.operation.name)
            except InputError as error:
                response = crashed(str(error))
            self._lost_in_a_row[case.operation.name] = (
                0 if isinstance(response, Reply) else lost + 1
            )
        result = judge(case, response, INTEROPERABLE, edition=1)
        if result.outcome != PASS:
            message = "; ".join(result.messages)
            self.problems.append(Problem(case.operation.name, about, result.outcome, message))
        return result


def compare(
    manifest_path: PathLike,
    adapters: Mapping[str, Adapter],
    model: Model,
    budget: int | None,
    reference_budget: int | None,
    progress: Progress,
) -> MatrixReport:
    """Search each implementation's references with each one's queries."""
    manifest = read_manifest(manifest_path)
    budget = budget or model.reference_bytes
    reference_budget = reference_budget or model.reference_bytes
    capacity(min(budget, reference_budget), model.k, model.d)
    if max(budget, reference_budget) >= 2**31:
        raise InputError("an adapter takes budgets under 2³¹ bytes")
    with ExitStack() as stack:
        parties = []
        for name, adapter in adapters.items():
            (driver,) = stack.enter_context(adapter.connect())
            with naming(name):
                parties.append(Party(name, driver.hello(), driver))
            check_party(parties[-1], model, manifest, reference_budget)
        files = manifest.files
        with ThreadPoolExecutor() as pool:
            descriptors = list(
                progress(
                    pool.map(partial(read_descriptors, model=model), files), len(files), "file"
                )
            )
        comparison = Comparison(manifest, descriptors, model, budget, reference_budget, progress)
        return comparison.run(parties)


def check_party(party: Party, model: Model, manifest: Manifest, reference_budget: int) -> None:
    """Refuse what the implementation has not claimed, or the protocol cannot carry."""
    claim, count = party.claim, len(manifest.references)
    if not any(map(party.does, (ENCODER, DECODER, MATCHER))):
        raise InputError(f"{party.name}: claims none of {ENCODER}, {DECODER} and {MATCHER}")
    if not claim.covers(model):
        raise InputError(f"{party.name}: does not claim the model {model.name}")
    size = min(reference_budget, model.k * (model.d + 1) // 8)
    most = min(MAX_RANKED, MAX_RANKED_BYTES // (size + 2))
    if party.does(MATCHER) and count > most:
        raise InputError(f"{party.name}: ranks at most {most:,} references at once, not {count:,}")


@dataclass(frozen=True, eq=False)
class Comparison:
    manifest: Manifest
    descriptors: Sequence[NDArray[np.uint8]]
    """For each of the manifest's files."""
    model: Model
    budget: int
    reference_budget: int
    watch: Progress

    @property
    def queries(self) -> list[Job]:
        return [Job(file, self.budget) for file in self.manifest.queries]

    @property
    def references(self) -> list[Job]:
        return [Job(file, self.reference_budget) for file in self.manifest.references]

    @property
    def jobs(self) -> list[Job]:
        return list(dict.fromkeys(self.queries + self.references))

    def run(self, others: Sequence[Party]) -> MatrixReport:
        """The report. Ours comes first, and its mAP is the one from which losses count."""
        ours = Party(OURS, Claim((ENCODER, DECODER, MATCHER), "rcfc-codec", rcfc.__version__))
        parties = [ours, *others]
        senders = [party for party in parties if party.does(ENCODER)]
        largest = max(map(len, self.descriptors))
        for party in senders:
            if largest > party.claim.max_descriptors:
                limit = party.claim.max_descriptors
                raise InputError(f"{party.name}: takes {limit:,} descriptors, not {largest:,}")
        for party in senders:
            self._encode(party)
        pairs = [pair for party in parties for pair in self._receive(party, senders, ours)]
        return MatrixReport(
            str(self.manifest.path),
            self.model.name,
            self.budget,
            self.reference_budget,
            len(self.queries),
            len(self.references),
            list(map(_describe, parties)),
            [replace(pair, map_lost=pairs[0].map - pair.map) for pair in pairs],
        )

    def _encode(self, party: Party) -> None:
        model, party.level = self.model, EXACT
        for job in self.watch(self.jobs, len(self.jobs), f"stream of {party.name}"):
            rows = self.descriptors[job.file]
            if not party.driver:
                data = rcfc.encode(rows, model, job.budget)
                party.signatures[job] = rcfc.decode(data, model.k, model.d)
                continue
            case = self._case(ENCODE, descriptors=rows, budget=job.budget)
            result = party.ask(case, self._about(job))
            party.level = lowest_level(party.level, result.level)
            if (stream := _valid_stream(result)) is not None:
                party.signatures[job] = rcfc.decode(stream, model.k, model.d)

    def _receive(self, receiver: Party, senders: Sequence[Party], ours: Party) -> Iterator[Pair]:
        """Each sender's queries, decoded and matched by the receiver against its own references."""
        holder, matcher = (receiver if receiver.does(p) else ours for p in (ENCODER, MATCHER))
        references = self._streams(holder, self.references)
        index = rcfc.Index(self.model)
        index.add(references)
        # Most streams of two encoders are the same, so each question is asked once.
        decodes: dict[bytes, bool] = {}
        orders: dict[bytes, NDArray[np.integer]] = {}
        texts = [data.hex() for data in references]

        def decoded(job: Job, signature: Signature, sender: Party) -> bool:
            if signature.data not in decodes:
                case = self._case(DECODE, stream=signature)
                about = self._about(job, sender)
                decodes[signature.data] = receiver.ask(case, about).outcome == PASS
            return decodes[signature.data]

        def rankings(sender: Party, agreed: list[bool]) -> Iterator[Ranking]:
            streams = zip(self.queries, self._streams(sender, self.queries), strict=True)
            for job, query in self.watch(streams, len(self.queries), f"query to {receiver.name}"):
                (right,), (scores,) = index.search([query], top=len(references))
                if matcher.driver and query not in orders:
                    case = self._case(RANK, {"order": right.tolist()}, query=query)
                    case = replace(case, input={**case.input, "references": texts})
                    orders[query] = _order(matcher.ask(case, self._about(job, sender)), len(right))
                order = orders.get(query, right)
                agreed.append(np.array_equal(order, right))
                yield Ranking(order if len(order) else np.arange(len(right)), scores)

        for sender in senders:
            agreed: list[bool] = []
            count = len(self.jobs) if holder is receiver else 0
            identical, signs, selection = agreement(sender.signatures, receiver.signatures, count)
            mean_precision = measure(self.manifest, rankings(sender, agreed)).map
            verdicts = []
            if receiver.driver and receiver.does(DECODER):
                verdicts = [decoded(*entry, sender) for entry in sender.signatures.items()]
            yield Pair(
                queries=sender.name,
                receiver=receiver.name,
                references=holder.name,
                matcher=matcher.name,
                identical=identical,
                signs=signs,
                selection=selection,
                decoding=_percent(sum(verdicts), len(verdicts)),
                rankings=_percent(sum(agreed), len(agreed)) if matcher.driver else None,
                map=mean_precision,
            )

    def _streams(self, party: Party, jobs: Sequence[Job]) -> list[bytes]:
        return [bytes(party.signatures.get(job, bytes(self.model.k // 8))) for job in jobs]

    def _case(self, operation: AnyOperation, right: Fields | None = None, **fields: Any) -> Case:
        return replace(
            make_case("", operation, [operation.clause], "", self.model, **fields),
            known_answer=right,
        )

    def _about(self, job: Job, sender: Party | None = None) -> str:
        origin = f", from {sender.name}" if sender else ""
        return f"{self.manifest.files[job.file]} at {job.budget} bytes{origin}"


def agreement(
    first: Mapping[Job, Signature], second: Mapping[Job, Signature], count: int
) -> tuple[float | None, float | None, float | None]:
    """In percent: the equal streams among `count`, and the equal signs and Gaussians."""
    pairs = [(first[job], second[job]) for job in first.keys() & second.keys()]
    distances = [shared_distances(*pair) for pair in pairs]
    shared = sum(map(len, distances))
    signs = shared * pairs[0][0].d if pairs else 0
    return (
        _percent(sum(a == b for a, b in pairs), count),
        _percent(signs - sum(int(each.sum()) for each in distances), signs),
        _percent(shared, sum(max(map(len, pair)) for pair in pairs)),
    )


def _valid_stream(result: Result) -> bytes | None:
    """A stream with wrong signs or too many bytes can still be matched."""
    aspects = {finding.aspect for finding in result.findings}
    if result.outcome not in (PASS, FAIL) or not aspects <= {"budget", "signs", "selection"}:
        return None
    return result.reply.bytes_of("stream") if result.reply else None


def _order(result: Result, count: int) -> NDArray[np.uint16]:
    """The order in a reply, or an empty one unless it holds each reference once."""
    order = (
        result.reply.fields.get("order")
        if result.reply and result.outcome in (PASS, FAIL)
        else None
    )
    if not isinstance(order, list) or any(type(place) is not int for place in order):
        order = []
    return np.array(order if sorted(order) == [*range(count)] else (), np.uint16)


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def _describe(party: Party) -> PartyReport:
    implementation = f"{party.claim.name} {party.claim.version}".strip()
    return PartyReport(
        party.name, implementation, party.claim.profiles, party.level, party.problems
    )
