"""Write one file of each stored format, and note the answers that this release gives for them.

After a release, run this once with that release's Python, and commit the new folder:

    python tests/released/record.py tests/released/VERSION

It uses only the commands and the public names, so that it runs on any release. A folder that has
been committed is never written again.
"""

import json
import os
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np

import rcfc

FORMS = ("full", "skipped", "fixed", "coded")
QUESTIONS = [
    "rcfc decode --json original.rcfc",
    "rcfc decode --json --model own.rcfm own.rcfc",
    "rcfc decode --json lossless.rcfr",
    "rcfc decode --json lossy.rcfr",
    *(f"rcfc query decode --json {name}.rcfq" for name in (*FORMS, "fixed-lossy", "no-positions")),
    "rcfc query decode --json --model own.rcfm own.rcfq",
    "rcfc model export own.rcfm",
    "rcfc-conform judge --json passing.zip",
    "rcfc-conform judge --json failing.zip",
    "rcfc-conform judge --json ticket.zip --answers answers",
]
# A vendor's encoder whose streams end with a wrong bit whenever they hold three Gaussians.
FAULTY_ENCODER = """#!/usr/bin/env python
import sys, numpy, rcfc
rows = numpy.fromfile(sys.argv[1], numpy.uint8).reshape(-1, 128)
stream = bytearray(rcfc.encode(rows, rcfc.load_model("toy"), int(sys.argv[2])))
stream[-1] ^= len(stream) == 4
sys.stdout.buffer.write(stream)
"""


def run(command, statuses=(0,)):
    result = subprocess.run(command.split(), capture_output=True, text=True)
    assert result.returncode in statuses, command + result.stderr
    return result


def write_streams():
    rows = np.frombuffer((files("rcfc_vectors") / "descriptors.bin").read_bytes(), np.uint8)
    rows = rows.reshape(-1, 128)
    places = np.random.default_rng(1).uniform(1, (639, 479, 9, 6), (80, 4)).astype(np.float32)
    np.savez_compressed("features.npz", descriptors=rows[:80], keypoints=places, size=(640, 480))
    np.save("fewer.npy", rows[10:70])
    np.save("training.npy", rows)
    run("rcfc model train training.npy -k 8 -d 8 -o own.rcfm")
    Path("training.npy").unlink()
    run("rcfc encode features.npz -o original.rcfc --bytes 256")
    run("rcfc encode fewer.npy -o predicted.rcfc --bytes 256")
    run("rcfc encode features.npz -o own.rcfc --model own.rcfm")
    run("rcfc residual make original.rcfc predicted.rcfc -o lossless.rcfr")
    run("rcfc residual make original.rcfc predicted.rcfc -o lossy.rcfr --corrections 5")
    query = "rcfc query encode --point 1k"
    for form in FORMS:
        run(f"{query} features.npz -o {form}.rcfq --form {form}")
    run(f"{query} features.npz -o fixed-lossy.rcfq --form fixed --corrections 5")
    run(f"{query} fewer.npy -o no-positions.rcfq")
    run(f"{query} features.npz -o own.rcfq --model own.rcfm")


def write_conformance_files():
    scope = "--model toy --max-descriptors 300"
    Path("mine.rcfm").write_bytes(bytes(rcfc.load_model("toy")))
    run("rcfc-conform generate -o vectors --model mine.rcfm --descriptors fewer.npy")
    Path("mine.rcfm").unlink()
    # A bundle names the program that it ran. This one's name says nothing of the machine.
    adapter = Path("adapter")
    adapter.touch(0o755)
    adapter.write_text("#!/bin/sh\nexec rcfc-conform serve")
    run(f"rcfc-conform run {scope} --bundle passing.zip -- ./adapter")
    adapter.write_text(FAULTY_ENCODER)
    per_file = "--per-file -- ./adapter {input} {budget}"
    run(f"rcfc-conform run {scope} --bundle failing.zip {per_file}", [1])
    adapter.unlink()
    profiles = "--profile signature-encoder --profile signature-decoder"
    run(f"rcfc-conform export answers --ticket ticket.zip {scope} {profiles}")
    for path in Path("answers").glob("*.request.json"):
        answer(json.loads(path.read_text()), path.parent, path.name.partition(".")[0])


def answer(request, folder, case):
    if request["op"] == "encode":
        rows = np.fromfile(folder / request["descriptors"], np.uint8).reshape(-1, 128)
        stream = rcfc.encode(rows, rcfc.load_model("toy"), request["budget"])
        (folder / f"{case}.out").write_bytes(stream)
        return
    try:
        decoded = rcfc.decode((folder / request["stream"]).read_bytes(), request["k"], request["d"])
    except rcfc.StreamError:
        (folder / f"{case}.rejected").touch()
        return
    words = ["".join(map(str, word)) for word in decoded.bits]
    reply = {"gaussians": decoded.gaussians.tolist(), "words": words}
    (folder / f"{case}.out").write_text(json.dumps(reply))


def main(folder):
    folder.mkdir()
    os.chdir(folder)
    os.environ["PATH"] = str(Path(sys.executable).parent) + os.pathsep + os.environ["PATH"]
    write_streams()
    write_conformance_files()
    Path("said").mkdir()
    for number, question in enumerate(QUESTIONS):
        result = run(question, [0, 1])
        said = {"command": question, "status": result.returncode}
        said["output"] = json.loads(result.stdout)
        Path("said", f"{number:02}.json").write_text(json.dumps(said))
    for name in ("vectors", "answers", "said"):
        shutil.make_archive(name, "xztar", ".", name)
        shutil.rmtree(name)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
