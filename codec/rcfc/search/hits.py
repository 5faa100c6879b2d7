"""A query's hits by name, and their re-ranking by geometric verification.

An index holds no local features, so verification reads the file that each hit names. Queries often
share hits, and the prepared features of recent ones are kept.
"""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rcfc.core.features import Features
from rcfc.errors import InputError, naming
from rcfc.search.coding import needs_model, read_content, read_signature, with_positions
from rcfc.streams import Reader

if TYPE_CHECKING:
    from rcfc.geometry import Prepared

# About 200 MB of prepared photos.
_MAX_KEPT = 5000


class Hit(NamedTuple):
    id: int
    name: str
    score: float
    inliers: int | None = None
    """None unless the reference was verified."""
    match: bool | None = None

    @property
    def label(self) -> str:
        """The name, which is shortened if it is a path below the current folder."""
        path = Path(self.name)
        if path.is_relative_to(Path.cwd()):
            return str(path.relative_to(Path.cwd()))
        return self.name or f"#{self.id}"

    @property
    def verdict(self) -> str:
        if self.inliers is None:
            return ""
        return f"{'match' if self.match else 'no match'}, {self.inliers} inliers"


Load = Callable[[Collection[Path]], Iterable[tuple[Path, "Prepared | None"]]]


class Verifier:
    """Verifies hits whose names are paths. `load` yields `prepare_file` of each readable path."""

    def __init__(self, load: Load) -> None:
        self._load = load
        self._kept: dict[str, Prepared | None] = {}

    def rerank(self, query: Features, hits: list[Hit]) -> list[Hit]:
        """Matches among the shortlist come first, by their inliers. The rest keep their order."""
        from rcfc import geometry

        names = dict.fromkeys(hit.name for hit in hits[: geometry.SHORTLIST] if hit.name)
        if len(self._kept) > _MAX_KEPT:
            self._kept = {name: value for name, value in self._kept.items() if name in names}
        new = [name for name in names if name not in self._kept]
        loaded = dict(self._load(list(map(Path, new))))
        self._kept |= {name: loaded.get(Path(name)) for name in new}
        usable = {
            place: prepared
            for place, hit in enumerate(hits[: geometry.SHORTLIST])
            if (prepared := self._kept.get(hit.name))
        }
        order, verdicts = geometry.rerank(query, list(usable.values()))
        hits, places = hits.copy(), list(usable)
        for place, verdict in zip(places, verdicts, strict=True):
            hits[place] = hits[place]._replace(inliers=verdict.inliers, match=verdict.match)
        matches = [hits[places[i]] for i in order if verdicts[i].match]
        return matches + [hit for hit in hits if not hit.match]


def read_query(
    reader: Reader, budget: int | None, verifying: bool, path: Path
) -> tuple[bytes, Features | None]:
    """A query's signature and, if `verifying`, its features."""
    received = read_signature(reader, budget, path)
    if verifying and received.features is None:
        raise InputError(
            f"{path}: has no keypoints to verify; give a photo, or a query file with positions"
        )
    return bytes(received.signature), received.features if verifying else None


def prepare_file(reader: Reader, path: Path) -> "Prepared | None":
    """None for a file that has no positions."""
    if not needs_model(reader, path):
        return None
    content = read_content(reader, path)
    features = with_positions(content if isinstance(content, Features) else content.features)
    if features is None:
        return None
    from rcfc.geometry import prepare

    with naming(path):
        return prepare(features)
