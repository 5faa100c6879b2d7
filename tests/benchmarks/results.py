"""Measure everything in docs/results.md, and rewrite its tables and the pictures.

Run `python -m tests.benchmarks.results [FOLDER]`. The folder holds ukbench.csv, holidays.csv and
covers.csv. The text between the tables is not rewritten: read it against the new figures.
"""

import re
import sys
from functools import cache
from pathlib import Path
from statistics import fmean

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import rcfc
from rcfc.batch import map_files
from rcfc.core.tables import POINTS
from rcfc.evaluation.experiment import FISHER, Configuration, Experiment, every_sign
from rcfc.evaluation.plots import draw_curves, save
from rcfc.evaluation.report import table
from rcfc.geometry import MIN_INLIERS, SHORTLIST, verify
from rcfc.geometry.drawing import draw_inliers
from rcfc.inputs.manifest import read_manifest
from rcfc.photos import read_grey
from rcfc.search.coding import Coding, point_name
from rcfc.training.views import other_view
from tests.benchmarks.harness import SHARED, sample_photos

DOCS = Path(__file__).parents[2] / "docs"
SETS = {"UKBench": "ukbench.csv", "Holidays": "holidays.csv", "covers": "covers.csv"}
# Measured with MPEG's Test Model 14.2 on the same sets: mAP by the bytes of its global descriptor.
TEST_MODEL = {304: (87.0, 57.4, 97.5), 384: (88.5, 62.8, 98.0), 1109: (92.1, 65.1, 99.3)}
FORMS = [("full", None), ("coded", None), ("fixed", None)]
FORMS += [("fixed", 45), ("fixed", 30), ("fixed", 10), ("skipped", None)]
DEFAULT = Coding()


class Page:
    """Each name in TABLES is a method that yields the rows of one table."""

    TABLES = (
        "mpeg",
        "rates",
        "sizes",
        "forms",
        "form_bytes",
        "verified",
        "verdicts",
        "differential",
    )

    def __init__(self, experiment):
        self.experiment = experiment
        self.run = cache(experiment.run)

    def measure(self, query, reference=DEFAULT, name="k128d32", matcher="cosine", verify=False):
        return self.run(Configuration(rcfc.load_model(name), query, reference, matcher, verify))

    def baselines(self, name):
        signs = every_sign(rcfc.load_model(name))
        return self.measure(signs, signs, name), self.measure(DEFAULT, name=name, matcher=FISHER)

    def at_points(self, name):
        budgets = rcfc.load_model(name).point_bytes.values()
        return [self.measure(Coding(budget), name=name) for budget in budgets]

    def by_form(self, point):
        return [self.measure(Coding(None, point, *form)) for form in FORMS]

    def mpeg(self):
        for size, scores in TEST_MODEL.items():
            head = {"system": "Test Model 14.2", "query B": f"{size:,}", "reference B": "1,800"}
            yield head | map_cells(scores)
        for name, matcher, budgets in [
            ("k256d32", "weighted", (192, 304, 555)),
            ("k128d32", "weighted", (192, 304)),
            ("k128d32", "cosine", (256,)),
        ]:
            for budget in budgets:
                result = self.measure(Coding(budget), name=name, matcher=matcher)
                stored = str(result.configuration.model.reference_bytes)
                head = {
                    "system": f"{name}, {matcher}",
                    "query B": str(budget),
                    "reference B": stored,
                }
                yield head | maps(result)

    def rates(self):
        for name in ("k128d32", "k512d32"):
            for result in *self.at_points(name), *self.baselines(name):
                yield described(result)

    def sizes(self):
        for name in ("k64d64", "k256d32", "k256d64"):
            yield described(self.measure(DEFAULT, name=name))

    def forms(self, figure=lambda result: f"{result.mean.map:.1f}"):
        for point in POINTS:
            cells = {r.configuration.query.form_name: figure(r) for r in self.by_form(point)}
            yield {"point": point_name(point)} | cells

    def form_bytes(self):
        for point, row in zip(POINTS, self.forms(lambda r: f"{r.global_bytes:.0f}"), strict=True):
            full, coded, *_ = self.by_form(point)
            yield row | {"full ÷ coded": f"{full.global_bytes / coded.global_bytes:.2f}"}

    def verified(self):
        signs = every_sign(rcfc.load_model())
        pairs = {point_name(point): (Coding(point=point), DEFAULT) for point in POINTS}
        for point in (1024, 2048):
            pairs[f"{point_name(point)} against 4 kB"] = Coding(point=point), Coding(point=4096)
        pairs |= {"436 B, uncompressed": (DEFAULT, DEFAULT), "CFV, uncompressed": (signs, signs)}
        for label, pair in pairs.items():
            plain, verified = self.measure(*pair), self.measure(*pair, verify=True)
            before, after = (maps(result) | pairwise(result) for result in (plain, verified))
            yield {"query": label} | {key: f"{before[key]} → {after[key]}" for key in before}

    def rankings(self, configuration):
        """Those of each set."""
        seen = []

        def keep(rankings, _count):
            seen.append(list(rankings))
            return seen[-1]

        self.experiment.run(configuration, keep)
        return seen

    def verdicts(self):
        """Count what `rcfc match` would say of each query and each reference on its shortlist."""
        for point in (512, 4096):
            configuration = Configuration(rcfc.load_model(), Coding(point=point), verify=True)
            seen = self.rankings(configuration)
            row = {"query": point_name(point)}
            for name, manifest, rankings in zip(SETS, self.experiment.manifests, seen, strict=True):
                said = {True: [], False: []}
                for query, (ids, scores) in zip(manifest.queries, rankings, strict=True):
                    for number, score in zip(ids[:SHORTLIST], scores, strict=False):
                        if (other := manifest.references[number]) != query:
                            related = manifest.groups[other] == manifest.groups[query]
                            said[related].append(score >= MIN_INLIERS)
                row[name] = f"{100 * fmean(said[True]):.1f} / {100 * fmean(said[False]):.3f}"
            yield row

    def differential(self):
        for point in POINTS[:4]:
            row = {"point": point_name(point)}
            for form in ("full", None), ("auto", None), ("fixed", 30), ("skipped", None):
                coding = Coding(None, point, *form)
                mean = self.measure(coding, verify=True).mean
                row[coding.form_name] = f"{mean.map:.1f} / {mean.tpr:.1f}"
            yield row

    def plot_rates(self):
        curves = {"MPEG Test Model 14.2": [(n, sum(s) / len(s)) for n, s in TEST_MODEL.items()]}
        for name, matcher, budgets in [
            ("k256d32", "weighted", (96, 128, 192, 304, 555, 848)),
            ("k128d32", "cosine", (96, 128, 192, 256, 336, 436)),
        ]:
            results = [self.measure(Coding(n), name=name, matcher=matcher) for n in budgets]
            curves[f"{name}, {matcher}"] = points(results)
        curves["k512d32, cosine"] = points(self.at_points("k512d32"))
        for name in ("k128d32", "k512d32"):
            curves[f"{name}, CFV"] = points(self.baselines(name)[:1])
        figure = Figure((8, 4.6), layout="constrained")
        draw_curves(
            figure.subplots(), curves, "mean bytes of a query's signature", logarithmic=True
        )
        return figure

    def plot_forms(self):
        figure = Figure((10, 6), layout="constrained")
        panels = figure.subplots(2, 3, sharex=True, sharey=True).flat
        for point, axes in zip(POINTS, panels, strict=True):
            full, coded, *fixed, skipped = self.by_form(point)
            curves = {"fixed: c = 10, 30, 45, all": fixed, "skipped": [skipped]}
            curves |= {"coded": [coded], "full": [full]}
            draw_curves(axes, {key: points(r) for key, r in curves.items()}, "mean global bytes")
            axes.set_title(point_name(point))
            axes.get_legend().set_visible(point == POINTS[-1])
            axes.label_outer()
        return figure


def map_cells(scores):
    cells = dict(zip(SETS, scores, strict=True)) | {"mean": sum(scores) / len(scores)}
    return {key: f"{score:.1f}" for key, score in cells.items()}


def maps(result):
    return map_cells([metrics.map for metrics in result.sets.values()])


def pairwise(result):
    ukbench = next(iter(result.sets.values()))
    return {"top 4": f"{ukbench.top4:.2f}", "TPR": f"{result.mean.tpr:.1f}"}


def described(result):
    configuration = result.configuration
    head = {"model": configuration.model.name, "code": configuration.baseline or "RCFC"}
    recalls = {f"R@{n}": f"{result.mean.recall[n]:.1f}" for n in (10, 500)}
    size = {"query B": f"{result.query_bytes:,.0f}"}
    return head | size | maps(result) | recalls | pairwise(result)


def points(results):
    return [(result.global_bytes, result.mean.map) for result in results]


def draw_match():
    """The picture of docs/matching.md: two views of a photo, sent in 1 kB and in 4 kB."""
    model, grey = rcfc.load_model(), read_grey(sample_photos()[3])
    greys = grey, other_view(grey, np.random.default_rng(2))[0]
    packets = (
        rcfc.encode_query(rcfc.extract(view), model, n)
        for view, n in zip(greys, (1024, 4096), strict=True)
    )
    features = [rcfc.decode_query(packet, model).features for packet in packets]
    path = DOCS / "images" / "match.png"
    draw_inliers(path, features, verify(*features), greys)
    Image.open(path).save(path.with_suffix(".jpg"), quality=85, subsampling=0)
    path.unlink()


def rewrite(page):
    path = DOCS / "results.md"
    text = path.read_text(encoding="utf-8")
    for name in page.TABLES:
        print(f"measuring {name}", file=sys.stderr)
        rows = table(list(getattr(page, name)()))
        text, count = re.subn(rf"(<!-- {name} -->\n\n)(\|.*\n)*", rf"\1{rows}\n", text)
        assert count == 1, name
    path.write_text(text, encoding="utf-8")
    save(DOCS / "images" / "results-rates.png", page.plot_rates())
    save(DOCS / "images" / "results-forms.png", page.plot_forms())
    draw_match()


def main(folder=SHARED / "eval"):
    manifests = [read_manifest(Path(folder, name)) for name in SETS.values()]
    photos = dict.fromkeys(file for manifest in manifests for file in manifest.files)
    features = {outcome.path: outcome.result() for outcome in map_files(rcfc.extract, photos)}
    rewrite(Page(Experiment(manifests, features)))


if __name__ == "__main__":
    main(*sys.argv[1:])
