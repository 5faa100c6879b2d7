"""Geometric verification pays on the evaluation sets, none of which chose its thresholds."""

from rcfc.evaluation.experiment import Configuration, Experiment
from rcfc.inputs.manifest import read_manifest
from rcfc.search.coding import Coding


def test_verification_raises_map_at_4_kb(shared, eval_features, model):
    manifests = [read_manifest(path) for path in sorted((shared / "eval").glob("*.csv"))]
    experiment = Experiment(manifests, {shared / name: got for name, got in eval_features.items()})
    plain, verified = (
        experiment.run(Configuration(model, Coding(point=4096), verify=way))
        for way in (False, True)
    )
    assert len(plain.sets) == 3
    assert verified.mean.map > plain.mean.map
    for name, metrics in plain.sets.items():
        assert verified.sets[name].map >= metrics.map - 1
