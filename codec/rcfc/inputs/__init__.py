"""Files as people bring them: photos, descriptor files, folders and text tables.

A file gives the same result however it was saved, or an InputError that names it and the cause.
"""

from rcfc.inputs.descriptors import (
    DESCRIPTOR_SUFFIXES,
    convert_features,
    is_descriptor_file,
    read_any_descriptors,
    read_descriptors,
    read_features,
)
from rcfc.inputs.folders import FEATURE_SUFFIXES, find_files
from rcfc.inputs.writing import WRITTEN_SUFFIXES, write_descriptors, write_features

__all__ = [
    "DESCRIPTOR_SUFFIXES",
    "FEATURE_SUFFIXES",
    "WRITTEN_SUFFIXES",
    "convert_features",
    "find_files",
    "is_descriptor_file",
    "read_any_descriptors",
    "read_descriptors",
    "read_features",
    "write_descriptors",
    "write_features",
]
