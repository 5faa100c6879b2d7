"""Which cases a vector set holds: the golden set, or one for a user's model.

Both come from the same makers, and depend on nothing but their arguments.
`python -m rcfc_conformance.generation` rewrites the golden set in place.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

import numpy as np

import rcfc
from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.model import LOCAL, WEIGHTS, Model
from rcfc.core.signature import MAX_D, MAX_K
from rcfc.models import DEFAULT_MODEL, SHIPPED
from rcfc_conformance.case import Case
from rcfc_conformance.cases import encoding, hard, levels, matching, query, streams
from rcfc_conformance.cases.draws import Descriptors, Random, seeded
from rcfc_conformance.cases.models import special_models
from rcfc_conformance.operations.signature import descriptors_of
from rcfc_conformance.terms import LEAST_CAPACITY
from rcfc_conformance.vectors import GOLDEN, POOL, render_vectors, stage_record, write_files

Pictures = Mapping[str, Descriptors]
_Maker = Callable[[Model, Random, Descriptors], Iterator[Case]]

# The pictures in the golden descriptors.bin, in order. Each has 300 descriptors.
PHOTOS = ("astronaut", "camera", "chelsea", "coffee", "rocket", "brick", "gravel", "hubble")

_POOL_ROWS = 8192
_EVERY_MAKER: tuple[_Maker, ...] = (
    encoding.edges,
    encoding.budgets,
    encoding.rates,
    encoding.long_inputs,
    encoding.largest_count,
)
_SHAPE_MAKERS = (
    streams.decoding,
    streams.making_residuals,
    streams.applying_residuals,
    matching.scores,
    matching.rankings,
)


@dataclass
class Draft:
    """A vector set in the making."""

    seed: str
    pool: Descriptors
    models: list[Model] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    goals: dict[str, dict[str, bool]] = field(default_factory=dict)
    """For each model's name, whether the search reached each goal."""

    def add_model(self, model: Model, pictures: Pictures, *makers: _Maker) -> None:
        self.models.append(model)
        for maker in (*makers, *[query.golden] * (LOCAL in model.sections)):
            self.cases += maker(model, seeded(self.seed, maker.__name__, model.name), self.pool)
        self.cases += encoding.photos(model, pictures)
        found = dict(hard.search(model, seeded(self.seed, "search", model.name), self.pool))
        self.cases += filter(None, found.values())
        self.goals[model.name] = {goal: case is not None for goal, case in found.items()}
        if WEIGHTS in model.sections:
            self.cases += matching.weighted_scores(seeded(self.seed, "weights", model.name), model)

    def add_shape(self, k: int, d: int) -> None:
        for maker in _SHAPE_MAKERS:
            self.cases += maker(seeded(self.seed, maker.__name__, k, d), k, d)

    def files(self, name: str, golden: bool = False) -> dict[str, bytes]:
        encodes = (case for case in self.cases if case.op == "encode")
        extras = {case.id: stage_record(case, _shows_values(case)) for case in encodes}
        return render_vectors(
            name, self.models, self.cases, self.pool, golden=golden, extras=extras
        )


def _shows_values(case: Case) -> bool:
    """Whether the file holds each stage's values. Elsewhere their hashes must do."""
    k, d = case.shape
    size = case.descriptor_count * (DESCRIPTOR_LENGTH + d + k) + k * d + k
    if case.id.endswith("/one-descriptor"):
        return size < 5000
    if case.id.startswith("encode/toy/"):
        return size < 2500
    return size < 400 or case.id == f"encode/{DEFAULT_MODEL}/photo-{PHOTOS[0]}"


def golden_pictures() -> dict[str, Descriptors]:
    rows = np.frombuffer((GOLDEN / POOL).read_bytes(), np.uint8)
    return dict(zip(PHOTOS, rows.reshape(len(PHOTOS), -1, DESCRIPTOR_LENGTH), strict=True))


def golden_draft() -> Draft:
    pictures = golden_pictures()
    draft = Draft("golden", np.vstack(list(pictures.values())))
    for number, name in enumerate(SHIPPED):
        makers, shown = _EVERY_MAKER, dict(islice(pictures.items(), number, number + 1))
        if name == DEFAULT_MODEL:
            makers, shown = (*makers, levels.judging), pictures
        draft.add_model(rcfc.load_model(name), shown, *makers)
    more = {"broad-k8d128": [encoding.largest_count], "odd-k24d40": [encoding.budgets]}
    for model in special_models(draft.pool):
        draft.add_model(model, {}, encoding.edges, *more.get(model.name, []))
    for shape in dict.fromkeys([*((m.k, m.d) for m in draft.models), (MAX_K, MAX_D)]):
        draft.add_shape(*shape)
    return draft


def draft_for(model: Model, pictures: Pictures, seed: str) -> Draft:
    """A complete set for one model. With no pictures, or too few rows, ours serve."""
    pictures = pictures or golden_pictures()
    pool = np.vstack(list(pictures.values()))
    if len(pool) < LEAST_CAPACITY:
        pool = np.vstack([pool, *golden_pictures().values()])
    draft = Draft(seed, pool[:: -(-len(pool) // _POOL_ROWS)])
    draft.add_model(model, pictures, *_EVERY_MAKER)
    draft.add_shape(model.k, model.d)
    return draft


def write_for_hardware(folder: Path, draft: Draft) -> None:
    """The encode cases that fit hardware, with one picture only: simulators are slow."""
    from rcfc_conformance.hardware import write_hardware_files

    fitting = [c for c in draft.cases if c.op == "encode" and c.descriptor_count <= LEAST_CAPACITY]
    spare = [case for case in fitting if case.id.split("/")[2].startswith("photo-")][1:]
    cases = [
        (c.id, descriptors_of(c.request), c.input["budget"]) for c in fitting if c not in spare
    ]
    write_hardware_files(folder, draft.models[0], cases)


if __name__ == "__main__":
    write_files(GOLDEN, golden_draft().files("golden", golden=True))
