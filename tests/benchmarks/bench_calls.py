"""The small operations, through each way that users call them. No peer does these jobs.

Signatures have k = 128, d = 32 and 105 Gaussians. The pipe's time is one round trip to our own
adapter. A command's time is the whole process.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import rcfc
import rcfc_conformance
from rcfc_conformance.drivers.adapter import Adapter
from rcfc_conformance.profiles import all_operations
from rcfc_conformance.profiles.draws import draw_neighbour, draw_signature, seeded
from rcfc_conformance.protocol.case import make_case
from tests.benchmarks.harness import SHARED, Row, command, race


def run():
    rng = seeded("calls")
    first = draw_signature(rng, 128, 32, 105)
    second = draw_neighbour(rng, first)
    residual = rcfc.encode_residual(first, second)
    cdvs = max((SHARED / "cdvs" / "descriptors").iterdir(), key=lambda path: path.stat().st_size)
    limits = {"corrections": 128, "budget": 1000}
    jobs = {
        "score": (
            partial(rcfc.score, first, second),
            {"query": first, "reference": second},
            ["match", "a.rcfc", "b.rcfc"],
        ),
        "make-residual": (
            partial(rcfc.encode_residual, first, second),
            {"original": first, "predicted": second, **limits},
            ["residual", "make", "a.rcfc", "b.rcfc", "-o", "r.rcfr"],
        ),
        "apply-residual": (
            partial(rcfc.apply_residual, second, residual),
            {"predicted": second, "residual": residual},
            ["residual", "apply", "b.rcfc", "r.rcfr", "-o", "c.rcfc"],
        ),
        "read_cdvs": (partial(rcfc.read_cdvs, cdvs.read_bytes()), None, ["decode", cdvs]),
    }
    with tempfile.TemporaryDirectory() as folder, Adapter.of(None).connect() as (driver,):
        Path(folder, "a.rcfc").write_bytes(bytes(first))
        Path(folder, "b.rcfc").write_bytes(bytes(second))
        for name, (call, fields, words) in jobs.items():
            (whole,) = race(command("rcfc", *words, cwd=folder), seconds=0.5)
            note = f"as a command {whole * 1e3:.0f} ms"
            if fields:
                case = make_case("", all_operations()[name], (), "", (128, 32), **fields)
                (trip,) = race(partial(driver.ask, case, "1"), seconds=0.3)
                note = f"over the pipe {trip * 1e6:.0f} µs; {note}"
            yield Row(f"`{name}`", *race(call, seconds=0.3), note=note)

        once = partial(race, seconds=0, rounds=1)
        by_function = partial(rcfc_conformance.run, rcfc_conformance.respond, models="k128d32")
        yield Row("`run` of a function, every profile of k128d32", *once(by_function))
        for name in ("old", "new"):
            Path(folder, name).write_text(json.dumps(by_function().as_json()))
        yield Row(
            "`diff` of two such reports",
            *once(command("rcfc-conform", "diff", "old", "new", cwd=folder)),
        )
        fuzzing = ["fuzz", "-o", "found", "-m", "k128d32", "--examples", 100, "--self-test"]
        yield Row(
            "`fuzz`, 100 requests of each operation",
            *once(command("rcfc-conform", *fuzzing, cwd=folder)),
        )
