"""The runner. Decode cases go to the C example, built with -O3, and are judged.

One process per case is the way of fluster and toml-test, here with no files to write or judge.
"""

import json
import subprocess
import tempfile
from pathlib import Path

from rcfc_conformance.drivers.adapter import Adapter
from rcfc_conformance.drivers.model_files import ModelFiles
from rcfc_conformance.profiles.draws import draw_signature, seeded
from rcfc_conformance.runner.execution import Execution, open_run
from rcfc_conformance.runner.planning import Selection
from rcfc_conformance.runner.verdict import judge_record
from tests.benchmarks.harness import Row, command, race
from tests.conformance.test_c_example import build

READ_ALL = """
import os, sys
for name in os.listdir(sys.argv[1]):
    with open(os.path.join(sys.argv[1], name), "rb") as file:
        file.read()
"""


def pipe_against_processes(adapter, folder):
    with ModelFiles() as model_files:
        with open_run(Adapter.of([adapter]), Selection(("signature-decoder",))) as planned:
            record = planned.record
        requests = [folder / f"{number}.json" for number in range(len(record.plan.cases))]
        for path, case in zip(requests, record.plan.cases, strict=True):
            path.write_text(json.dumps(model_files.request(case, "1"), separators=(",", ":")))

        def over_the_pipe():
            with Adapter.of([adapter]).connect() as drivers:
                Execution(record, drivers).ask_all()
            assert {result.outcome for result in judge_record(record).results} == {"pass"}

        def one_process_each():
            for path in requests:
                subprocess.run([adapter, path], capture_output=True, check=True)

        ours, theirs = (time / len(requests) for time in race(over_the_pipe, one_process_each))
    return Row("one decode case over the pipe", ours, "one process per case", theirs, 5)


def many_streams(folder, count):
    folder.mkdir()
    rng = seeded("benchmark")
    streams = [bytes(draw_signature(rng, 128, 32, 105)) for _ in range(1000)]
    for number in range(count):
        (folder / f"{number}.rcfc").write_bytes(streams[number % 1000])
    ours, theirs = race(
        command("rcfc-conform", "check", folder), command("python", "-c", READ_ALL, folder)
    )
    return Row(f"`check` on {count:,} streams", ours, "reading them in Python", theirs, 0.5)


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        adapter = str(build(folder, "-O3"))
        yield pipe_against_processes(adapter, folder)
        yield many_streams(folder / "streams", 100_000)
        yield Row("`list`", *race(command("rcfc-conform", "list")))
        for job, arguments in (
            ("the C example, k128d32 alone", ["--model", "k128d32", "--", adapter]),
            ("the C example, every model", ["--", adapter]),
            ("`--self-test`, every model", ["--self-test"]),
        ):
            report = folder / "report.xml"
            running = command("rcfc-conform", "run", "--junit", report, *arguments)
            (seconds,) = race(running, seconds=5, rounds=1)
            cases = report.read_text(encoding="utf-8").count("<testcase ") - 1
            yield Row(f"`run` of {job}", seconds, note=f"{cases:,} cases")
