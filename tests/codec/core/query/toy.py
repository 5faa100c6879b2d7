"""The toy model's local codec, as spec/query-example.md describes it."""

import numpy as np

from rcfc.core.query.local_tables import LocalTables


def toy_tables():
    axes = np.eye(8, 128, dtype=np.int64)
    return LocalTables(
        noise_floor=1 << 22,
        centre=1024 * axes.sum(axis=0),
        analysis=1024 * axes,
        synthesis=8192 * axes,
        schedule=np.tile(np.arange(8), 3),
        half_step=np.array([512, 256, 125]),
        alphabet=np.array([3, 4, 32]),
        frequency=np.array([16384, 32768, 16384] + [16384] * 4 + [2048] * 32),
        flip_odds=32768 - 680 * np.arange(48),
    )
