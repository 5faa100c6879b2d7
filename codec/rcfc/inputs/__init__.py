"""Files as people bring them: photos, descriptor files, folders and text tables."""

from rcfc.inputs.descriptors import (
    DESCRIPTOR_SUFFIXES,
    is_descriptor_file,
    read_descriptors,
    read_features,
    write_features,
)
from rcfc.inputs.folders import FEATURE_SUFFIXES, find_files

__all__ = [
    "DESCRIPTOR_SUFFIXES",
    "FEATURE_SUFFIXES",
    "find_files",
    "is_descriptor_file",
    "read_descriptors",
    "read_features",
    "write_features",
]
