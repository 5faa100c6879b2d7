"""Each light command as a whole process on one small input, beside `python -c "import numpy"`.

A first run is as after `pip install`: with bytecode, and Numba's and matplotlib's caches empty.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import rcfc
from rcfc.models.importing import sample_pictures
from tests.benchmarks.harness import Row, command, race, sample_photos

BASELINE = 'python -c "import numpy"'

# Each command line, and the least acceptable ratio of the baseline's time to its own.
JOBS = {
    "rcfc decode a.rcfc": 0.5,
    "rcfc-conform check a.rcfc": 0.5,
    "rcfc --help": None,
    "rcfc decode a.rcfc --model k128d32 --json": None,
    "rcfc inspect a.rcfc": None,
    "rcfc diff a.rcfc a.rcfc": None,
    "rcfc match a.rcfc a.rcfc": None,
    "rcfc model list": None,
    "rcfc model export k128d32 -o model.h": None,
    "rcfc-conform list": None,
    "rcfc inspect a.rcfc --png a.png": None,
    "rcfc encode a.npy -o b.rcfc": None,
    "rcfc encode a.jpg -o c.rcfc": None,
    "rcfc decode a.rcfq": None,
    "rcfc model import floats.npz -o floats.rcfm": None,
}


def first_run(line, folder):
    with tempfile.TemporaryDirectory() as caches:
        cold = dict.fromkeys(["NUMBA_CACHE_DIR", "MPLCONFIGDIR"], caches)
        start = time.perf_counter()
        command(*line.split(), cwd=folder, env=os.environ | cold)()
        return time.perf_counter() - start


def run():
    model, descriptors = rcfc.load_model(), sample_pictures()[0]
    numpy = command("python", "-c", "import numpy")
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "a.npy"), descriptors)
        Image.open(sample_photos()[0]).resize((640, 480)).save(Path(folder, "a.jpg"))
        Path(folder, "a.rcfc").write_bytes(rcfc.encode(descriptors, model, model.reference_bytes))
        Path(folder, "a.rcfq").write_bytes(rcfc.encode_query(descriptors, model))
        command("rcfc", "model", "export", "k128d32", "-o", "floats.npz", cwd=folder)()
        for line, goal in JOBS.items():
            first = first_run(line, folder)
            ours, theirs = race(command(*line.split(), cwd=folder), numpy, seconds=3 if goal else 1)
            yield Row(f"`{line}`", ours, f"`{BASELINE}`", theirs, goal, f"first run {first:.2f} s")
