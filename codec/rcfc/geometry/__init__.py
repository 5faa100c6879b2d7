"""Geometric verification of local features. Informative: no verdict here is normative.

It reads descriptors and positions only, which is what a query carries, and draws no random number.
"""

from rcfc.geometry.verification import (
    MIN_INLIERS,
    SHORTLIST,
    Prepared,
    Verdict,
    prepare,
    rerank,
    verify,
)

__all__ = ["MIN_INLIERS", "SHORTLIST", "Prepared", "Verdict", "prepare", "rerank", "verify"]
