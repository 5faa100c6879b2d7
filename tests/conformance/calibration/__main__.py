"""Print the calibration tables of spec/levels.md, and fail if the pass marks do not hold.

    python -m tests.conformance.calibration [descriptors] [pictures] [--seeds 20] [--model k128d32]

It needs the evaluation photos. With 20 seeds it takes about ten minutes of one processor.
"""

import argparse
import sys
from collections import Counter, defaultdict
from functools import cache
from statistics import fmean

import cv2
from threadpoolctl import threadpool_limits

import rcfc
from rcfc_conformance.profiles.picture_encoder.measure import RETENTION
from rcfc_conformance.profiles.picture_encoder.samples import samples_of
from rcfc_conformance.profiles.signature_encoder.measure import FIDELITY
from rcfc_conformance.profiles.signatures import descriptors_of
from rcfc_conformance.protocol.measures import Trial
from tests.conformance.calibration import encoders
from tests.conformance.calibration.measuring import QUERY_BYTES, Search, take
from tests.conftest import SHARED

MOST_LOSS = 2.5
# Extracting is dear, so the other extractors are measured on the first few seeds alone.
ON_EVERY_SEED = (
    "ours after JPEG at quality 75",
    "OpenCV's default SIFT",
    "a quarter of the features",
)
FEW_SEEDS = 3


def of_descriptors(search, seeds):
    model, measured = search.model, defaultdict(list)
    for seed in seeds:
        trial = Trial.draw(FIDELITY, model, seed, ())
        for name, encode in encoders.OF_DESCRIPTORS.items():

            def of_case(case, encode=encode):
                return encode(descriptors_of(case.input), model, case.input["budget"])

            measured[name].append(take(trial, of_case))
    for name, encode in encoders.OF_DESCRIPTORS.items():
        loss = search.loss(lambda path, e=encode: e(search.descriptors(path), model, QUERY_BYTES))
        yield name, measured[name], loss


def of_pictures(search, seeds):
    model, measured = search.model, defaultdict(list)
    for number, seed in enumerate(seeds):
        print(f"seed {number + 1} of {len(seeds)}", file=sys.stderr, flush=True)
        trial = Trial.draw(RETENTION, model, seed, ())
        ours = cache(lambda case: encoders.ours(samples_of(case.input)))
        for name, extract in _extractors(ours, lambda case: samples_of(case.input)).items():

            def of_case(case, extract=extract):
                return rcfc.encode(extract(case), model, case.input["budget"])

            if number < FEW_SEEDS or name in ON_EVERY_SEED:
                measured[name].append(take(trial, of_case))
    for name, extract in _extractors(search.descriptors, search.samples).items():
        loss = search.loss(lambda path, e=extract: rcfc.encode(e(path), model, QUERY_BYTES))
        yield name, measured[name], loss


def _extractors(ours, samples):
    """Each as a function of a picture's key, given the ways to our descriptors and its samples."""
    after = {n: lambda key, f=f: f(ours(key)) for n, f in encoders.OF_OUR_FEATURES.items()}
    return after | {n: lambda key, f=f: f(samples(key)) for n, f in encoders.OF_PICTURES.items()}


def print_table(title, rows):
    """Return the encoders that passed on some seed although they lose too much."""
    print(f"| encoder of {title} | mean | range | U | passes | costs most | mAP lost |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    wrongly_passed = []
    for name, measurements, loss in rows:
        values = [each.value for each in measurements]
        passes = sum(each.outcome == "pass" for each in measurements)
        ((costliest, _),) = Counter(each.costliest for each in measurements).most_common(1)
        cells = (
            name,
            f"{fmean(values):.3f}",
            f"{min(values):.3f} to {max(values):.3f}",
            f"{fmean(each.uncertainty for each in measurements):.3f}",
            f"{passes} of {len(values)}",
            costliest if fmean(values) < 0.9995 else "",
            f"{round(loss, 1) + 0:.1f}".replace("-", "−"),
        )
        print(f"| {' | '.join(cells)} |", flush=True)
        if passes and loss > MOST_LOSS:
            wrongly_passed.append(name)
    print()
    return wrongly_passed


def main():
    kinds = {"descriptors": of_descriptors, "pictures": of_pictures}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(kinds))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--model", default="k128d32")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    search = Search(SHARED / "eval", rcfc.load_model(options.model))
    print(f"Our own queries reach a mean mAP of {search.our_map:.1f}.\n")
    seeds = [f"calibration-{number}" for number in range(options.seeds)]
    wrong = [
        name for kind in options.kinds for name in print_table(kind, kinds[kind](search, seeds))
    ]
    if wrong:
        sys.exit(f"These pass, and lose over {MOST_LOSS} points: {', '.join(wrong)}")


main()
