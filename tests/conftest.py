import os
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

import rcfc
from rcfc.tuning import thread_limits

SHARED = Path(__file__).parents[2] / "shared" / "data"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Every core has a worker already. This must happen before NumPy loads, which `import rcfc` leaves.
os.environ.update({name: n for name, n in thread_limits().items() if name.endswith("_NUM_THREADS")})


def account_for_skip(report):
    """CI first runs without outside tools and notes what skips. Those tests may not skip again."""
    if report.skipped and (notes := os.environ.get("RCFC_TEST_SKIPPED")):
        with Path(notes).open("a") as file:
            file.write(f"{report.nodeid}\n")
    elif report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return account_for_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return account_for_skip((yield))


@pytest.fixture(autouse=True)
def no_time_for_searches(monkeypatch):
    """Many tests run a failing implementation. Only those that ask for it get the dear sources."""
    monkeypatch.setattr("rcfc_conformance.diagnosis.SECONDS", 0)


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the photo sets and third-party streams, which are not redistributed")
    return SHARED


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """A folder that all workers of one test run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session")
def eval_features(shared, run_folder):
    """The features of each evaluation photo, under keys like "eval/ukbench/00000.jpg"."""
    # Set RCFC_TEST_FEATURES to a file name to keep the extraction between runs.
    stored = Path(os.environ.get("RCFC_TEST_FEATURES", run_folder / "eval-features.pickle"))
    with FileLock(stored.with_suffix(".lock")):
        if not stored.exists():
            photos = sorted((shared / "eval").glob("*/*.jpg"))
            names = [photo.relative_to(shared).as_posix() for photo in photos]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                features = dict(zip(names, pool.map(rcfc.extract, photos), strict=True))
            stored.write_bytes(pickle.dumps(features))
    return pickle.loads(stored.read_bytes())


@pytest.fixture(scope="session")
def sample_photos():
    """The folder of photos that scikit-image ships."""
    import skimage

    return Path(skimage.__file__).parent / "data"


@pytest.fixture(scope="session")
def model():
    return rcfc.load_model("k128d32")


@pytest.fixture(scope="session")
def toy():
    return rcfc.load_model("toy")
