"""The shipped models, and loading any model from a file."""

from functools import cache
from pathlib import Path

from rcfc.core.model import MAX_MODEL_BYTES, Model
from rcfc.errors import InputError, naming
from rcfc.files import PathLike, read_limited

DEFAULT_MODEL = "k128d32"
SHIPPED = (DEFAULT_MODEL, "k256d32", "k512d32", "k64d64", "k256d64", "toy")
SUFFIX = ".rcfm"


def load_model(source: PathLike = DEFAULT_MODEL) -> Model:
    """Load a shipped model by name, or a model file by path."""
    if isinstance(source, str) and source.lower() in SHIPPED:
        return _load_shipped(source.lower())
    if not Path(source).exists():
        raise InputError(f"{source}: no such model file; the shipped ones: {', '.join(SHIPPED)}")
    return _load_file(Path(source))


def model_path(source: str) -> Path:
    """The file that `load_model` reads."""
    return shipped_path(source.lower()) if source.lower() in SHIPPED else Path(source)


def shipped_path(name: str) -> Path:
    return Path(__file__).with_name(name + SUFFIX)


@cache
def _load_shipped(name: str) -> Model:
    return _load_file(shipped_path(name))


def _load_file(path: Path) -> Model:
    data = read_limited(path, MAX_MODEL_BYTES, "model")
    with naming(path):
        return Model.from_bytes(data, path.stem)
