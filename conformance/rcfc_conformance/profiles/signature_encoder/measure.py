"""How a run measures the fidelity of an encoder of descriptors (LVL-6, LVL-7).

The descriptors are ours, of fresh views of the test photos. Half of the budgets are the model's own
rates, which searches use, and the others are drawn, so that no table of known budgets can pass.
"""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache

import rcfc
from rcfc import Model
from rcfc_conformance.profiles.measures import fidelity
from rcfc_conformance.profiles.measures.views import budget_of_view, view_of_photo
from rcfc_conformance.profiles.signature_encoder.operations import ENCODE, reference_of
from rcfc_conformance.profiles.signatures import answered_signature
from rcfc_conformance.protocol.case import Case, make_case
from rcfc_conformance.protocol.judging import Result
from rcfc_conformance.protocol.measures import Estimate, Measure
from rcfc_conformance.protocol.messages import Hex
from rcfc_conformance.protocol.terms import TOLERANT, reaches


class Fidelity(Measure):
    name = "fidelity"
    clause = "LVL-7"
    operation = ENCODE
    pass_mark = fidelity.PASS_MARK
    pictures = fidelity.PICTURES

    def cases(self, seed: str, model: Model, limited_to: Collection[str]) -> Iterator[Case]:
        why = "Streams that serve a search worse than ours."
        for number, (photo, rows) in enumerate(_described_views(seed)):
            fields = {"descriptors": rows, "budget": budget_of_view(seed, model, number)}
            yield make_case(
                f"view-{photo}", ENCODE, ["LVL-6", self.clause], why, model, 1, **fields
            )

    def estimate(self, seed: str, model: Model, results: Sequence[Result]) -> Estimate | None:
        return fidelity.fidelity([losses_of(result) for result in results])


def losses_of(result: Result) -> fidelity.Losses:
    """Of the answer to any `encode` case. A tolerant stream loses nothing, by definition."""
    if reaches(result.level, TOLERANT):
        return fidelity.Losses()
    reference = reference_of(result.case)
    ours = rcfc.decode(reference.stream, *result.case.shape)
    return fidelity.losses(reference.margins.g, ours, answered_signature(result))


@lru_cache(maxsize=1)
def _described_views(seed: str) -> list[tuple[str, Hex]]:
    """All models share the views, and the text of their descriptors."""
    views = (view_of_photo(seed, "descriptors", number) for number in range(fidelity.PICTURES))
    return [(photo, rcfc.extract(view).descriptors.tobytes().hex()) for photo, view in views]


FIDELITY = Fidelity()
