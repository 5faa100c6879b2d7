"""The golden vectors kill what their records say, and every slip of the pen."""

import pytest

from rcfc.toolkit import MAX_DESCRIPTORS
from rcfc_conformance.profiles import get_profile
from rcfc_conformance.profiles.searching import Searcher
from rcfc_conformance.vectors.reading import load_vectors
from tests.spec import mutation


@pytest.mark.parametrize(("profile", "model"), mutation.CHECKED)
def test_every_mutant_is_killed_proved_harmless_or_recorded(profile, model):
    (search,) = (s for s in load_vectors().searches if (s.profile, s.model) == (profile, model))
    recorded = {survivor.id for survivor in search.at_capacity(MAX_DESCRIPTORS)}
    trial = mutation.model_trial(profile, model, recorded)
    assert len(trial.killers) + len(trial.harmless) == search.mutants
    assert {mutant.id for mutant in trial.alive} == recorded


def test_the_vectors_of_all_models_together_kill_every_slip():
    trial = mutation.slip_trial(mutation.equivalent())
    assert {mutant.id for mutant in trial.alive} == mutation.equivalent()


def test_too_few_cases_leave_survivors():
    profile = "signature-decoder"
    few = [case for case in mutation.model_cases(profile, "toy") if case.name == "ordinary"]
    search = Searcher(get_profile(profile), load_vectors().models["toy"], few).run(None)
    alive = {survivor.id for survivor in search.survivors}
    assert "read_stream: len(bits) < k -> len(bits) <= k" in alive
    assert "read_stream: len(bits) < k -> len(bits) >= k" not in alive
