"""One function over many files, on this machine or on a cluster, and where the results go."""

from rcfc.batch.mapping import Outcome, map_files
from rcfc.batch.outputs import plan_outputs

__all__ = ["Outcome", "map_files", "plan_outputs"]
