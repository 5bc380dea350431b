"""How every Numba kernel is declared: compiled on first use, and cached on disk without going stale.

Numba compiles into a kernel the other kernels, constants and named tuples that it uses, but renews its
cache only when the kernel's own file changes. So each kernel's name, from which Numba names the cache
files, gets a digest of all that its module has imported of those.
"""

import hashlib
from collections.abc import Callable, Iterator
from functools import cache
from numbers import Number
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit, types
from numba.extending import intrinsic, is_jitted

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, **options: Any) -> F:
    """Compile a function with Numba. It releases the GIL, and divides by zero as NumPy does.

    `options` go to `numba.njit`. Import what a kernel uses at the top of its module, also the class of a
    named tuple that it takes. Where no cache folder is writable, each process compiles it again.
    """
    options = {"nogil": True, "error_model": "numpy", **options}
    settings = {name: sorted(each) if isinstance(each, set) else each for name, each in options.items()}
    parts = [repr(settings).encode(), _source(__file__), *_dependencies(function.__globals__, set())]
    function.__qualname__ += "_" + hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]
    try:
        return cast(F, njit(cache=True, **options)(function))
    except RuntimeError:  # "cannot cache function": nowhere to write, or no source file
        return cast(F, njit(**options)(function))


def _dependencies(module: dict[str, Any], seen: set[str]) -> Iterator[bytes]:
    """A module's source, the constants and named tuples among its globals, and the same of its kernels."""
    if module["__name__"] in seen:
        return
    seen.add(module["__name__"])
    yield _source(module.get("__file__"))
    package = module["__name__"].partition(".")[0]
    for name, value in list(module.items()):
        if name.startswith("__"):
            continue
        if is_jitted(value):
            yield value.py_func.__qualname__.encode()
            yield from _dependencies(value.py_func.__globals__, seen)
        elif isinstance(value, ModuleType) and value.__name__.partition(".")[0] == package:
            yield from _dependencies(vars(value), seen)
        elif isinstance(value, np.ndarray):
            yield repr((name, value.dtype, value.shape)).encode() + value.tobytes()
        elif isinstance(value, Number | str | bytes | tuple | type | np.generic | np.dtype | None):
            yield repr((name, value, getattr(value, "_fields", ()))).encode()


@cache
def _source(file: str | None) -> bytes:
    return hashlib.sha256(Path(file).read_bytes()).digest() if file and Path(file).is_file() else b""


@intrinsic
def _count_trailing_zeros(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(types.boolean, False))

    return word(word), generate


#: Inside kernels only: the position of an integer's lowest set bit, as one machine instruction.
trailing_zeros = cast(Callable[[Any], int], _count_trailing_zeros)
