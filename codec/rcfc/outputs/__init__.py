"""The one rule for outputs: a file that the user did not mean to replace is never replaced.

A slip such as `-o photos/*.jpg` must not cost anyone a file, so everything that we write goes
through this package, from both commands and from the library.

- A file that the user named replaces only a file of its own `Kind`, which is judged by content.
  Use `write_file` or `replacing`, and call `check_output` before the work starts.
- A file whose name we derived replaces nothing with other content, unless the user asks. Use
  `write_new_file` or `creating`.
- A folder is built by `new_folder`, which never empties one that we did not make.

Each output appears whole or not at all, and a file that is replaced keeps its mode.
"""

from rcfc.outputs.files import (
    check_home,
    check_output,
    check_writable,
    creating,
    protect_inputs,
    protecting,
    remove_stale,
    replacing,
    write_file,
    write_new_file,
    write_picture,
)
from rcfc.outputs.folders import check_vacant, new_folder
from rcfc.outputs.kinds import MODEL, PICTURE, Kind

__all__ = [
    "MODEL",
    "PICTURE",
    "Kind",
    "check_home",
    "check_output",
    "check_vacant",
    "check_writable",
    "creating",
    "new_folder",
    "protect_inputs",
    "protecting",
    "remove_stale",
    "replacing",
    "write_file",
    "write_new_file",
    "write_picture",
]
