"""`run_matrix`: every implementation's queries against every implementation's references.

Our codec always takes part and comes first. Its mAP with itself is the one from which losses count.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

import rcfc
from rcfc import InputError, Model
from rcfc.toolkit import (
    DEFAULT_MODEL,
    PICTURE,
    Floats,
    Manifest,
    PathLike,
    capacity,
    is_descriptor_file,
    protect_inputs,
    read_manifest,
    remove_stale,
    shared_distances,
    write_picture,
)
from rcfc_conformance.drivers.adapter import Target
from rcfc_conformance.matrix.encoding import encode_set
from rcfc_conformance.matrix.losses import ALLOWED_LOSS, estimate_loss, judge_pair
from rcfc_conformance.matrix.parties import OURS, Job, Party, open_party, our_party
from rcfc_conformance.matrix.receiving import Receiver
from rcfc_conformance.matrix.results import MatrixReport, Pair
from rcfc_conformance.profiles.matcher.operations import RANK
from rcfc_conformance.profiles.signatures import NO_LIMIT
from rcfc_conformance.protocol.measures import UNDECIDED, MeasuredOutcome
from rcfc_conformance.protocol.progress import Progress, no_progress
from rcfc_conformance.protocol.terms import FAIL, PASS, TIMEOUT


def run_matrix(
    manifest: PathLike,
    adapters: Mapping[str, Target],
    *,
    model: Model | PathLike = DEFAULT_MODEL,
    budget: int | None = None,
    reference_budget: int | None = None,
    timeout: float = TIMEOUT,
    png: PathLike | None = None,
    progress: Progress = no_progress,
    on_report: Callable[[MatrixReport], None] | None = None,
) -> MatrixReport:
    """Search each implementation's references with each one's queries, and judge every pair.

    `adapters` has a command or a function for each name, as `run` takes them. A command with
    `{input}` or `{input.SUFFIX}` in it runs once for each file. The budgets are in bytes, and
    by default the model's reference rate. `on_report` gets the report before `png` is drawn.
    """
    retrieval_set = read_manifest(manifest)
    if png:
        protect_inputs(png, retrieval_set.files)
        remove_stale(png, PICTURE)
    if not adapters:
        raise InputError("a matrix needs one implementation at least, besides ours")
    if OURS in adapters:
        raise InputError(f"the name {OURS} is taken by our codec")
    model = model if isinstance(model, Model) else rcfc.load_model(model)
    budgets = _checked_budget(budget, model), _checked_budget(reference_budget, model)
    has_pictures = not any(map(is_descriptor_file, retrieval_set.files))
    with ExitStack() as stack:
        parties = [our_party(has_pictures)]
        for name, target in adapters.items():
            party = open_party(name, target, model, has_pictures, timeout)
            parties.append(stack.enter_context(party))
        report = _Comparison(retrieval_set, model, *budgets, parties, progress).run()
    if on_report:
        on_report(report)
    if png:
        from rcfc_conformance.matrix.heat_map import draw_heat_map

        write_picture(png, draw_heat_map(report))
    return report


def _checked_budget(budget: int | None, model: Model) -> int:
    budget = model.reference_bytes if budget is None else budget
    capacity(budget, model.k, model.d)
    if budget > NO_LIMIT:
        raise InputError("an adapter takes budgets under 2³¹ bytes")
    return budget


class _Exchange(NamedTuple):
    """What became of one sender's streams at one receiver."""

    sender: Party
    receiver: Party
    holder: Party
    """Whose references were searched: the receiver's, or ours if it has no encoder."""
    precisions: Floats
    decoded: Sequence[bool]
    ranked: Sequence[bool]


@dataclass(frozen=True, eq=False)
class _Comparison:
    manifest: Manifest
    model: Model
    budget: int
    reference_budget: int
    parties: Sequence[Party]
    progress: Progress

    def run(self) -> MatrixReport:
        manifest = self.manifest
        queries = [Job(file, self.budget) for file in manifest.queries]
        references = [Job(file, self.reference_budget) for file in manifest.references]
        jobs = list(dict.fromkeys(queries + references))
        senders = [party for party in self.parties if party.input]
        encode_set(manifest, jobs, self.model, senders, self.progress)
        exchanges = [
            exchange
            for party in self.parties
            for exchange in self._receive(party, senders, queries)
        ]
        answerable = ~np.isnan(exchanges[0].precisions)
        groups = [manifest.groups[file] for file in np.array(manifest.queries)[answerable]]
        ours = exchanges[0].precisions[answerable]
        pairs = [
            self._pair(exchange, ours, exchange.precisions[answerable], groups, len(jobs))
            for exchange in exchanges
        ]
        return MatrixReport(
            manifest=str(manifest.path),
            model=self.model.name,
            bytes=self.budget,
            reference_bytes=self.reference_budget,
            queries=len(queries),
            references=len(references),
            groups=len(set(groups)),
            allowed_loss=ALLOWED_LOSS,
            verdict=self._verdict(pairs),
            implementations=[party.report() for party in self.parties],
            pairs=pairs,
        )

    def _receive(
        self, party: Party, senders: Sequence[Party], queries: Sequence[Job]
    ) -> Iterator[_Exchange]:
        holder = party if party.input else senders[0]
        receiver = Receiver(party, holder, self.manifest, self.model, self.reference_budget)
        for sender in senders:
            precisions, ranked = receiver.search(sender, queries, self.progress)
            decoded = receiver.decode(sender, self.progress)
            yield _Exchange(sender, party, holder, precisions, decoded, ranked)

    def _pair(
        self, exchange: _Exchange, ours: Floats, theirs: Floats, groups: Sequence[str], jobs: int
    ) -> Pair:
        sender, receiver, holder, _, decoded, ranked = exchange
        estimate = estimate_loss(ours, theirs, groups)
        loss, verdict, basis = judge_pair(estimate, sender, holder, receiver)
        identical, signs, selection = self._agreement(sender, receiver, jobs)
        return Pair(
            queries=sender.name,
            receiver=receiver.name,
            references=holder.name,
            matcher=receiver.name if receiver.answers(RANK) else OURS,
            identical=identical if receiver.input else None,
            signs=signs,
            selection=selection,
            decoding=_percent(sum(decoded), len(decoded)),
            rankings=_percent(sum(ranked), len(ranked)),
            map=float(theirs.mean()),
            map_lost=loss.measured,
            map_lost_bounds=(loss.least, loss.most),
            verdict=verdict,
            basis=basis,
        )

    def _agreement(
        self, first: Party, second: Party, jobs: int
    ) -> tuple[float | None, float | None, float | None]:
        """In percent: the equal streams, and in the valid ones the equal signs and Gaussians."""
        k, d = self.model.k, self.model.d
        identical = shared = wrong = selected = 0
        for job in first.streams.keys() & second.streams.keys():
            one, other = first.streams[job], second.streams[job]
            words = (8 * max(len(one), len(other)) - k) // d
            selected += words
            if one == other:
                identical, shared = identical + 1, shared + words
                continue
            distances = shared_distances(rcfc.decode(one, k, d), rcfc.decode(other, k, d))
            shared, wrong = shared + len(distances), wrong + int(distances.sum())
        signs = _percent(shared * d - wrong, shared * d)
        return _percent(identical, jobs), signs, _percent(shared, selected)

    def _verdict(self, pairs: Sequence[Pair]) -> MeasuredOutcome:
        verdicts = {pair.verdict for pair in pairs}
        if FAIL in verdicts or any(party.problems for party in self.parties):
            return FAIL
        return UNDECIDED if UNDECIDED in verdicts else PASS


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None
