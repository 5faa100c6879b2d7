"""How much of the margins correct encoders use: the table in spec/levels.md.

python -m tests.conformance.margin_use
"""

import tempfile
from collections import Counter
from itertools import cycle, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rcfc
from rcfc.models.importing import import_model
from rcfc_conformance.generation import make_cases, recipe_for
from rcfc_conformance.profiles.signature_encoder.levels import Reference
from rcfc_conformance.vectors.reading import load_vectors
from rcfc_conformance.vectors.writing import render_vectors, write_files
from tests.conformance import vendor
from tests.conformance.peers import FISHERS, as_handler, float_adapter, judge_suite, peer_encoder
from tests.conftest import SHARED


class Use(NamedTuple):
    levels: dict[str, Counter]
    worst: dict[str, float]
    undecided: float
    """The share of the signs in the reference-rate signatures that may differ."""


def margin_use(peers, model, pictures, floats=None):
    """The pictures take the model's seven rates and no limit in turn."""
    levels, worst, decided = {peer: Counter() for peer in peers}, dict.fromkeys(peers, 0.0), []
    budgets = cycle([*model.point_bytes.values(), model.reference_bytes, 2**20])
    for rows, budget in zip(pictures, budgets, strict=False):
        reference = Reference(rows, model, budget)
        for peer in peers:
            assessment = reference.assess(peer_encoder(peer, floats=floats)(rows, model, budget))
            levels[peer][assessment.level] += 1
            worst[peer] = max(worst[peer], assessment.margin)
        kept = rcfc.decode(rcfc.encode(rows, model, model.reference_bytes), model.k, model.d)
        decided.append(reference.margins.decided[kept.gaussians])
    return Use(levels, worst, 1 - np.vstack(decided).mean())


def print_suite(label, floats=None, vectors=None, seeds=50):
    for peer in FISHERS:
        handle, results = as_handler(peer_encoder(peer, floats=floats)), []
        for seed in range(seeds):
            choices = {"level": "tolerant", "seed": str(seed), "ids": ("fresh/*",) * (seed > 0)}
            judgement = judge_suite(handle, vectors=vectors, **choices)
            results += [(result.outcome, result.margin) for result in judgement.results]
        outcomes, margins = zip(*results, strict=True)
        print(label, peer, dict(Counter(outcomes)), f"{max(margins):.2f}", flush=True)


def print_vendor(folder, preprocessing, whiten, training, pictures):
    path, label = folder / "vendor.npz", f"{preprocessing}, whiten={whiten}:"
    vendor.train(path, training, 128, 32, preprocessing, whiten)
    model, floats = import_model(path, pictures[:20]).model, float_adapter.read_floats(path)
    print(label, margin_use(FISHERS, model, pictures, floats))
    recipe = recipe_for(model, {str(n): rows for n, rows in enumerate(pictures[::150])}, "1")
    write_files(folder, render_vectors("vendor", [model], make_cases(recipe), recipe.pool))
    print_suite(label, floats, load_vectors(folder))


def main():
    photos = sorted((SHARED / "eval").glob("*/*.jpg"))
    print_suite("golden:")
    pictures = [rcfc.extract(photo).descriptors for photo in photos]
    for name in ("k128d32", "k256d32", "k512d32", "k64d64", "k256d64"):
        print(name, margin_use(FISHERS, rcfc.load_model(name), pictures), flush=True)
    training = np.vstack([*map(vendor.sift, sorted((SHARED / "train").rglob("*.jpg"))[::5])])
    pictures = [*map(vendor.sift, photos)]
    for preprocessing, whiten in product(("none", "root"), (False, True)):
        with tempfile.TemporaryDirectory() as folder:
            print_vendor(Path(folder), preprocessing, whiten, training, pictures)


if __name__ == "__main__":
    main()
