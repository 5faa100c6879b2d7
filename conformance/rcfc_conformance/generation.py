"""Which cases a vector set holds: the golden set, or one for a user's model.

Both come from the same makers, and depend on nothing but their arguments.
`python -m rcfc_conformance.generation` rewrites the golden set in place.
"""

from collections.abc import Iterator

import numpy as np

import rcfc
from rcfc.core.features import DESCRIPTOR_LENGTH
from rcfc.core.model import WEIGHTS
from rcfc.files import write_file
from rcfc.models import DEFAULT_MODEL, SHIPPED
from rcfc_conformance.case import Case
from rcfc_conformance.cases import encoding, matching, streams
from rcfc_conformance.cases.draws import Descriptors, seeded
from rcfc_conformance.cases.models import special_models
from rcfc_conformance.vectors import GOLDEN, POOL, render_vectors, stage_record

# The pictures in the golden descriptors.bin, in order. Each has 300 descriptors.
PHOTOS = ("astronaut", "camera", "chelsea", "coffee", "rocket", "brick", "gravel", "hubble")
_GOLDEN_SEED = "golden"


def golden_pictures() -> dict[str, Descriptors]:
    rows = np.frombuffer((GOLDEN / POOL).read_bytes(), np.uint8)
    return dict(zip(PHOTOS, rows.reshape(len(PHOTOS), -1, DESCRIPTOR_LENGTH), strict=True))


def _shape_cases(seed: str, k: int, d: int) -> Iterator[Case]:
    for maker in (
        streams.decoding,
        streams.making_residuals,
        streams.applying_residuals,
        matching.scores,
        matching.rankings,
    ):
        yield from maker(seeded(seed, maker.__name__, k, d), k, d)


def golden_files() -> dict[str, bytes]:
    pictures = golden_pictures()
    pool = np.vstack(list(pictures.values()))
    models = [*map(rcfc.load_model, SHIPPED), *special_models(pool)]
    cases = []
    for m in models:
        cases += encoding.edges(m, seeded(m.name), pool)
        if m.name in SHIPPED:
            for maker in (
                encoding.budgets,
                encoding.rates,
                encoding.long_inputs,
                encoding.largest_count,
            ):
                cases += maker(m, seeded(m.name), pool)
            cases += encoding.photos(
                m, dict(list(pictures.items())[: 3 if m.name == DEFAULT_MODEL else 1])
            )
        if WEIGHTS in m.sections:
            cases += matching.weighted_scores(seeded(m.name), m)
    for k, d in dict.fromkeys([(m.k, m.d) for m in models]):
        cases += _shape_cases("golden", k, d)
    extras = {c.id: stage_record(c, False) for c in cases if c.op == "encode"}
    return render_vectors("golden", models, cases, pool, golden=True, extras=extras)


if __name__ == "__main__":
    for name, data in golden_files().items():
        write_file(GOLDEN / name, data)
