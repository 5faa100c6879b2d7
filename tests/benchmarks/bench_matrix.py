"""`matrix` as a whole command, with the C example as encoder, decoder and matcher.

A fifth of the descriptor files are queries. The peer is `rcfc evaluate`, which measures one pair of
the four and asks no adapter.
"""

import tempfile
from pathlib import Path

import numpy as np

from rcfc_conformance.generation import golden_photos
from tests.benchmarks.harness import Row, command, race
from tests.conformance.test_c_example import build

VIEWS = 5


def write_set(folder, count):
    folder.mkdir()
    pool, rng = np.vstack(list(golden_photos().values())), np.random.default_rng(0)
    lines = ["path,group,role"]
    for number in range(count):
        group, view = divmod(number, VIEWS)
        if view == 0:
            common = rng.choice(pool, 60)
        np.save(folder / f"{number}.npy", np.vstack([common, rng.choice(pool, 240)]))
        lines.append(f"{number}.npy,{group},{'reference' if view else 'query'}")
    (folder / "set.csv").write_text("\n".join(lines))
    return folder / "set.csv"


def run():
    with tempfile.TemporaryDirectory() as scratch:
        adapter = build(Path(scratch), "-O3 -march=native")
        for count in (600, 6000):
            manifest = write_set(Path(scratch, str(count)), count)
            ours, theirs = race(
                command("rcfc-conform", "matrix", manifest, "--adapter", f"c={adapter}"),
                command("rcfc", "evaluate", manifest),
                rounds=1,
            )
            note = f"{1000 * ours / count:.1f} ms a file"
            yield Row(f"`matrix` on {count:,} files", ours, "`rcfc evaluate`", theirs, note=note)
