"""A digest of everything that Numba builds into a kernel's machine code.

Numba copies into a kernel the functions that it calls and the values of the globals that it names,
from whatever module. So the digest follows those names, and only those: an edit elsewhere, even in
the kernel's own file, compiles nothing again.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

# These are known by their versions, and their insides are not followed.
_LIBRARIES = {"llvmlite", "numba", "numpy", *sys.stdlib_module_names}
_TOOLS = (sys.version, llvmlite.__version__, numba.__version__, np.__version__)


def fingerprint(kernel: Any, signature: Any) -> bytes:
    settings = numba.config.BOUNDSCHECK, int(numba.config.OPT)
    facts = _facts((_TOOLS, settings, signature, kernel), set())
    return hashlib.sha256(ascii(list(facts)).encode()).digest()


def _facts(value: Any, seen: set[int]) -> Iterator[object]:
    """Describe a value in terms that are the same in every process."""
    if isinstance(value, np.ndarray):
        yield value.dtype.descr, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple | list):
        yield len(value), getattr(value, "_fields", None)
        for item in value:
            yield from _facts(item, seen)
    elif isinstance(value, dict):
        yield from _facts(list(value.items()), seen)
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, numba.types.BaseTuple):
        # The name of such a type leaves out the order of its fields.
        yield from _facts((getattr(value, "fields", None), value.types), seen)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
        yield from _facts(value.co_consts, seen)
    elif isinstance(value, numba.core.dispatcher.Dispatcher):
        yield from _facts(value.targetoptions, seen)
        yield from _function_facts(value.py_func, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
    elif callable(value) and hasattr(named := inspect.unwrap(value), "__qualname__"):
        yield named.__qualname__, getattr(named, "_fields", None)
        if isinstance(named, FunctionType) and _is_followed(named.__module__):
            yield from _extension_facts(named, seen)
    else:
        yield repr(value).partition(" at 0x")[0]


def _function_facts(function: FunctionType, seen: set[int]) -> Iterator[object]:
    yield function.__qualname__
    if id(function) in seen:
        return
    seen.add(id(function))
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    yield from _facts((function.__code__, function.__defaults__, enclosed), seen)
    names = sorted(set(_names(function.__code__)))
    scopes = [function.__globals__, *(vars(v) for v in enclosed if isinstance(v, ModuleType))]
    # The list grows while it is read: `module.name` is looked up in each module that is named.
    for scope in scopes:
        for value in (scope[name] for name in names if name in scope):
            yield from _facts(value, seen)
            is_ours = isinstance(value, ModuleType) and _is_followed(value.__name__)
            if is_ours and not any(vars(value) is known for known in scopes):
                scopes.append(vars(value))


def _extension_facts(function: FunctionType, seen: set[int]) -> Iterator[object]:
    """An overload or an intrinsic. What stands for it in machine code is anywhere in its module."""
    yield from _function_facts(function, seen)
    scope = function.__globals__
    if id(scope) in seen:
        return
    seen.add(id(scope))
    yield _module_digest(sys.modules[function.__module__])


@cache
def _module_digest(module: ModuleType) -> bytes:
    """Kept, since many kernels may use one module of extensions."""
    facts = ascii(list(_module_facts(vars(module)))).encode()
    return hashlib.sha256(Path(inspect.getfile(module)).read_bytes() + facts).digest()


def _module_facts(scope: dict[str, Any]) -> Iterator[object]:
    seen = {id(scope)}
    for value in list(scope.values()):
        members = vars(value).values() if isinstance(value, type) else [value]
        for member in map(inspect.unwrap, filter(callable, members)):
            if isinstance(member, FunctionType) and member.__globals__ is scope:
                yield from _function_facts(member, seen)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_followed(module: str) -> bool:
    return module.partition(".")[0] not in _LIBRARIES
