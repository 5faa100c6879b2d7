"""Whole queries at each operating point, against scikit-image's Fisher vector in float32.

One thread. Each figure is the mean over scikit-image's sample photos, so it counts the passes that
rate control repeats. Decoding includes the reconstructed descriptors.
"""

from functools import partial

import rcfc
from tests.benchmarks.bench_encoder import in_float32, scikit_image
from tests.benchmarks.harness import Row, keep_freed_memory, race, sample_photos
from tests.conformance.peers import floats_of


def for_each(function, items):
    return lambda: [function(item) for item in items]


def run():
    model = rcfc.load_model("k128d32")
    pictures = [rcfc.extract(photo) for photo in sample_photos()]
    keep_freed_memory()
    fisher = scikit_image(in_float32(floats_of(model)))
    peer = for_each(fisher, [each.descriptors for each in pictures])
    for point in model.point_bytes:
        encode = partial(rcfc.encode_query, model=model, budget=point)
        packets = [encode(features) for features in pictures]
        decoding = for_each(lambda packet: rcfc.decode_query(packet, model).features, packets)
        times = race(peer, for_each(encode, pictures), decoding)
        theirs, *ours = (seconds / len(pictures) for seconds in times)
        for job, seconds, goal in zip(("encode", "decode"), ours, (0.5, 1), strict=True):
            goal = goal if point == 4096 else None
            yield Row(f"{job}_query, {point:,} bytes", seconds, "scikit-image", theirs, goal)
