"""Random signatures, and the ranking that an index must reproduce."""

import json

import numpy as np
from xxhash import xxh3_64_hexdigest

import rcfc
from rcfc.search.storage import hash_fields


def random_streams(rng, count, k, d, gaussians):
    """`count` streams of the same size, with random masks and words."""
    masks = rng.permuted(np.tile(np.arange(k) < gaussians, (count, 1)), axis=1)
    words = rng.integers(0, 256, (count, gaussians, d // 8), np.uint8)
    words[..., 0] |= ~words.any(axis=2)
    rows = np.hstack([np.packbits(masks, axis=1), words.reshape(count, -1)])
    return [row.tobytes() for row in rows]


def mixed_streams(rng, count, k, d):
    """All rates from the empty signature to the full one, with duplicates."""
    rates = (0, 1, 2, k // 3, k // 2, k)
    pool = [s for n in rates for s in random_streams(rng, count // 5 + 1, k, d, n)]
    return [pool[i] for i in rng.integers(len(pool), size=count)]


def assert_brute_force(index, references, queries, top, weights=None, **options):
    ids, scores = index.search(queries, top, weights, **options)
    assert ids.shape == scores.shape == (len(queries), min(top, len(references)))
    distinct = {stream: rcfc.decode(stream, index.k, index.d) for stream in set(references)}
    for query, found, values in zip(queries, ids, scores, strict=True):
        ours = rcfc.decode(query, index.k, index.d)
        score = {stream: rcfc.score(ours, theirs, weights) for stream, theirs in distinct.items()}
        place = {s: i for i, s in enumerate(sorted(set(score.values()), reverse=True))}
        places = {stream: place[value] for stream, value in score.items()}
        best = sorted(range(len(references)), key=lambda i: places[references[i]])[:top]
        assert found.tolist() == best
        assert values.tolist() == [float(score[references[i]]) for i in best]


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def save_as_version_1(folder, model, streams, names):
    """A small index as release 1.0.0 wrote it, for tests whose names must be real paths."""
    k, width, strips = model.k, model.d // 8, -(-len(streams) // 64)
    words, counts = np.zeros((64 * strips, k, width), "u1"), np.zeros(64 * strips, "<u2")
    for number, stream in enumerate(streams):
        signature = rcfc.decode(stream, k, model.d)
        words[number, signature.gaussians], counts[number] = signature.words, len(signature)
    body = words.reshape(strips, 64, k, width).transpose(2, 0, 3, 1).tobytes() + counts.tobytes()
    text = "".join(f"{name}\0" for name in names).encode()
    block = {"file": f"tail-{len(streams)}.bin", "offset": 0, "references": len(streams)}
    block |= {"names_bytes": len(text), "hash": xxh3_64_hexdigest(body)}
    fields = {"format": "rcfc-index", "version": 1, "k": k, "d": model.d}
    fields["model"] = {"name": model.name, "sections": dict(model.hashes)}
    fields["blocks"] = [block | {"names_hash": xxh3_64_hexdigest(text)}]
    folder.mkdir()
    (folder / block["file"]).write_bytes(body + text)
    (folder / "model.rcfm").write_bytes(bytes(model))
    (folder / "index.json").write_text(json.dumps(fields | {"hash": hash_fields(fields)}, indent=1))
