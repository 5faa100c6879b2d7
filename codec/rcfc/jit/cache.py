"""Machine code on disk that is used only if it is whole and up to date.

Numba's own cache trusts its files. A cut one stops every later run, a flipped bit is executed, and
a constant that changed in another module goes unnoticed. Here each compiled form of a kernel is one
file, which starts with a digest of its code and of all that the code was compiled from. A damaged
file and a stale one both fail that one comparison, and are compiled and written again.
"""

import hashlib
import os
import pickle
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from rcfc.jit.fingerprint import fingerprint

_DIGEST_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba still chooses the folder, and turns machine code into bytes and back."""

    def __init__(self, kernel: Any) -> None:
        super().__init__(kernel.py_func)
        self._kernel = kernel

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own cache refreshes the whole context here. That imports every implementation that
        # a compilation might need, SciPy's among them. Finished code needs only the allocator.
        rtsys.initialize(context)
        try:
            stored = self._path(signature, context.codegen()).read_bytes()
        except OSError:
            return None
        digest, code = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if digest != self._digest(signature, context.codegen(), code):
            return None
        return self._impl.rebuild(context, pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not self._impl.check_cachable(compiled):
            return
        code = dumps(self._impl.reduce(compiled))
        path = self._path(signature, compiled.codegen)
        partial = path.with_name(f".{os.urandom(8).hex()}.partial")
        # On a full disk, the kernel serves this process alone.
        with suppress(OSError):
            try:
                self._impl.locator.ensure_cache_path()
                partial.write_bytes(self._digest(signature, compiled.codegen, code) + code)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def _path(self, signature: Any, generator: Any) -> Path:
        """The name leaves the fingerprint out, so that new code replaces stale code."""
        function = self._kernel.py_func
        name = f"{function.__module__}.{function.__name__}".replace("<lambda>", "lambda")
        form = hashlib.sha256(self._form(signature, generator)).hexdigest()[:16]
        return Path(self.cache_path, f"{name}-{form}.nbc")

    def _form(self, signature: Any, generator: Any) -> bytes:
        """What tells apart the compiled forms of a kernel that are kept side by side."""
        name, python = self._kernel.py_func.__qualname__, sys.implementation.cache_tag
        return repr((name, signature, generator.magic_tuple(), python)).encode()

    def _digest(self, signature: Any, generator: Any, code: bytes) -> bytes:
        origin = self._form(signature, generator) + fingerprint(self._kernel, signature)
        return hashlib.sha256(origin + code).digest()
