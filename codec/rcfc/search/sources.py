"""Files of any kind as references and queries: photos, descriptor files and streams."""

from pathlib import Path

import rcfc
from rcfc import streams
from rcfc.core.features import Features
from rcfc.errors import InputError, naming
from rcfc.files import read_stream
from rcfc.inputs import FEATURE_SUFFIXES, read_features
from rcfc.streams import Reader

SOURCE_SUFFIXES = FEATURE_SUFFIXES | {
    suffix for kind, suffix in streams.SUFFIXES.items() if kind != "residual"
}


def needs_model(reader: Reader, path: Path) -> bool:
    return _holds_features(path) or (reader.kind or streams.kind_by_suffix(path)) == "query"


def read_signature(reader: Reader, budget: int | None, path: Path) -> bytes:
    """The signature that a stream file holds, or that of a photo or a descriptor file."""
    if _holds_features(path):
        return _encode(reader, budget, path, read_features(path))
    data = read_stream(path)
    with naming(path):
        assumed = reader.assume(path)
        if assumed.kind == "signature":
            streams.check(data, assumed)
            return data
        if assumed.kind == "residual":
            raise InputError("a residual is no signature: apply it to its prediction first")
        signature = streams.parse(data, assumed).signature
        if (signature.k, signature.d) != (reader.k, reader.d):
            raise InputError(
                f"has k={signature.k}, d={signature.d}, but the index k={reader.k}, d={reader.d}; "
                f"build one with -k {signature.k} -d {signature.d}"
            )
        streams.check(signature.data, streams.Assumed("signature", reader.k, reader.d))
        return signature.data


def read_located(reader: Reader, path: Path) -> Features | None:
    """Features with their positions, or None for a kind of file that has none."""
    if _holds_features(path):
        features = read_features(path)
        return features if any(features.size) else None
    query = reader.read(path).query if needs_model(reader, path) else None
    return query.features if query else None


def read_query(
    reader: Reader, budget: int | None, located: bool, path: Path
) -> tuple[bytes, Features | None]:
    """The signature, and if `located` the features that verification needs."""
    if not located:
        return read_signature(reader, budget, path), None
    features = read_located(reader, path)
    if features is None:
        raise InputError(f"{path}: has no keypoints to verify; give a photo or a query file")
    if _holds_features(path):
        return _encode(reader, budget, path, features), features
    return read_signature(reader, budget, path), features


def _holds_features(path: Path) -> bool:
    return path.suffix.lower() in FEATURE_SUFFIXES


def _encode(reader: Reader, budget: int | None, path: Path, features: Features) -> bytes:
    with naming(path):
        model = reader.model
    return rcfc.encode(features.descriptors, model, budget or model.reference_bytes)
