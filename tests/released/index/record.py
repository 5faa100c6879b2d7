"""How 1.0.0.tar.xz was made: run this file with release 1.0.0 installed. Never make it again.

The archive has two indexes. Beside each lie its streams and names, and that release's answers.
"""

import json
import tarfile
import tempfile
from pathlib import Path

import numpy as np

import rcfc


def record(folder, index, streams, names, weights):
    index.add(streams, names)
    index.save(folder)
    queries = streams[:6]
    answers = [rcfc.Index.open(folder).search(queries, 40, each) for each in (None, weights)]
    facts = {
        "streams": [stream.hex() for stream in streams],
        "names": names,
        "queries": [query.hex() for query in queries],
        "weights": list(weights),
        "answers": [[part.tolist() for part in answer] for answer in answers],
    }
    folder.with_suffix(".json").write_text(json.dumps(facts))


def main():
    assert rcfc.__version__ == "1.0.0"
    rng, model = np.random.default_rng(1), rcfc.load_model("k128d32")
    sizes = [(300, 256), (300, 436), (0, 436), (3, 436), (300, None)] * 14
    encoded = [rcfc.encode(rng.integers(0, 99, (t, 128)), model, budget) for t, budget in sizes]
    names = [f"/archive/é {number}.{'JPG' if number % 2 else 'rcfc'}" for number in range(70)]
    matrices = (rng.random((97, 8, 16)) < 0.5) & (rng.random((97, 8, 1)) < 0.6)
    bare = [bytes(rcfc.Signature.from_matrix(matrix)) for matrix in matrices] * 338
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        record(folder / "with-model", rcfc.Index(model), encoded, names, model.weights)
        unnamed = [""] * len(bare)
        record(folder / "two-blocks", rcfc.Index(k=8, d=16), bare, unnamed, range(900, -800, -100))
        with tarfile.open(Path(__file__).with_name("1.0.0.tar.xz"), "w:xz") as archive:
            for path in sorted(folder.rglob("*.*")):
                member = tarfile.TarInfo(path.relative_to(folder).as_posix())
                member.size = path.stat().st_size
                with path.open("rb") as file:
                    archive.addfile(member, file)


if __name__ == "__main__":
    main()
