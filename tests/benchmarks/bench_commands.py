"""The other commands, each run once as a whole process, on 100 and on 1,000 descriptor files.

Each file has 300 descriptors drawn from the golden set's photos. No peer does these jobs.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from rcfc_conformance.profiles.draws import draw_descriptors, seeded
from rcfc_conformance.vectors.reading import load_vectors
from tests.benchmarks.harness import Row, command

LINES = (
    "rcfc encode in -o signatures",
    "rcfc query encode in -o queries",
    "rcfc-conform check queries",
    "rcfc-conform check signatures --descriptors in --bytes 436",
    "rcfc index signatures -o index",
    "rcfc search index signatures",
    "rcfc evaluate manifest.csv",
    "rcfc convert all.npy -o all.csv",
    "rcfc convert all.csv -o all.bvecs",
    "rcfc-conform generate --no-search -o vectors --descriptors in",
    "rcfc-conform run --vectors vectors --self-test",
    "rcfc model train in -o own.rcfm",
)


def time_all(count):
    pool, rng = load_vectors().pool, seeded("commands")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "in").mkdir()
        pictures = [draw_descriptors(rng, pool, 300) for _ in range(count)]
        for number, rows in enumerate(pictures):
            np.save(folder / "in" / f"{number}.npy", rows)
        np.save(folder / "all.npy", np.concatenate(pictures))
        entries = "".join(f"in/{number}.npy,{number // 2},both\n" for number in range(count))
        (folder / "manifest.csv").write_text("path,group,role\n" + entries)
        for line in LINES:
            start = time.perf_counter()
            command(*line.split(), cwd=folder)()
            yield time.perf_counter() - start


def run():
    # The first pass compiles the kernels.
    _, small, large = (list(time_all(count)) for count in (10, 100, 1000))
    for line, few, many in zip(LINES, small, large, strict=True):
        yield Row(f"`{line}`", many, note=f"100 files: {few:.2g} s")
