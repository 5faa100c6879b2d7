"""Fuzz one decoder with atheris: `python -m tests.fuzz fixed|coded|container FOLDER [OPTION...]`.

FOLDER keeps the corpus, and any input that fails. The options are libFuzzer's, such as
-max_total_time=600. Kernels run compiled, with bounds checks. Atheris cannot see into them, so the
coverage that guides it is that of the specification's decoder, which gets the same inputs.
"""

import os
import sys
from pathlib import Path

import atheris

name, folder, *options = sys.argv[1:]
corpus = Path(folder, name)
corpus.mkdir(parents=True, exist_ok=True)
os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(Path(folder, "kernels")))

from tests.fuzz import targets  # noqa: E402 - Numba reads those settings on import.

for value in vars(targets.spec).values():
    for function in vars(value).values() if isinstance(value, type) else [value]:
        if hasattr(function, "__code__"):
            atheris.instrument_func(function)

for number, (selector, data) in enumerate(targets.seeds(name)):
    (corpus / f"seed-{number}").write_bytes(bytes([selector]) + data)
    targets.TARGETS[name](selector, data)


def run_one(data):
    if data:
        targets.TARGETS[name](data[0], data[1:])


limits = ["-timeout=10", "-max_len=20000", f"-artifact_prefix={corpus}-"]
atheris.Setup([sys.argv[0], str(corpus), *limits, *options], run_one)
atheris.Fuzz()
