"""The weights of the extractor's costs are what the training photos give."""

import pytest

from rcfc.core.extractor.ranking import ANGLE_WEIGHTS, CANDIDATE_WEIGHTS
from rcfc.training.ranking import fit_weights


def test_the_weights_are_fitted_on_half_of_the_training_photos(shared):
    fitted = fit_weights(sorted((shared / "train").iterdir())[::2])
    specified = CANDIDATE_WEIGHTS | ANGLE_WEIGHTS
    # The one weight that was raised by hand, for the reason in docs/features.md.
    assert 0 < fitted.pop("outdone") < specified.pop("outdone")
    assert fitted == pytest.approx(specified, abs=1.5)
