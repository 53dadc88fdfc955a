"""Compiling a kernel with Numba, and keeping its machine code in the user's cache folder.

Numba recompiles a cached function only when the function's own file changes. Machine code also holds the kernels that
it calls and the constants that they read, wherever those are defined. So each kernel is compiled from a copy of its
file, in a folder that is named after a digest of all three. The name depends on no path, so installations share it.
"""

import hashlib
import pickle
import sys
import threading
import time
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast

import platformdirs

from brimpy.runtime.atomic import atomic_file

AnyFunction = Callable[..., Any]

_SECONDS_BETWEEN_NEWS = 0.1

_compiled: dict[AnyFunction, AnyFunction] = {}
_registered: set[AnyFunction] = set()
_lock = threading.Lock()
_listeners: list[Callable[[], None]] = []


def compile_kernel(entry: AnyFunction, kernels: Mapping[AnyFunction, bool], allocates: bool) -> AnyFunction:
    """Return machine code for `entry` that checks its bounds and releases the GIL.

    `kernels` holds the functions that it may call, and says for each whether to inline it.
    """
    with _lock:
        if entry not in _compiled:
            _compiled[entry] = _dispatcher(entry, kernels, allocates)
        return _compiled[entry]


@contextmanager
def while_compiling(listener: Callable[[], None]) -> Iterator[None]:
    """Call `listener` every so often while a kernel is compiled, and print no notice. It may raise to stop that."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def _dispatcher(entry: AnyFunction, kernels: Mapping[AnyFunction, bool], allocates: bool) -> AnyFunction:
    import numba.extending

    _listen_to_compiler()
    reached = _reached_from(entry, kernels)
    for function in reached:
        if function not in _registered:
            numba.extending.register_jitable(boundscheck=True, forceinline=kernels[function])(function)
            _registered.add(function)
    options = {"boundscheck": True, "nogil": True, "_nrt": allocates}
    try:
        return _cached(numba.njit(**options)(_in_cache_folder(entry, _digest(reached, options))))
    except (OSError, RuntimeError):  # No cache folder can be written to, so each process has to compile for itself.
        return cast(AnyFunction, numba.njit(**options)(entry))


def _cached(dispatcher: Any) -> AnyFunction:
    """WORKAROUND: as `cache=True`, but through Numba's private cache class.

    The public cache sets up the whole compiler before it loads anything, although machine code needs only the runtime.
    That is a tenth of the time of importing a 20 MB capture. Where nothing is cached, the compiler sets itself up.
    """
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class Cache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            rtsys.initialize(context)
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)

    dispatcher._cache = Cache(dispatcher.py_func)
    return cast(AnyFunction, dispatcher)


def _reached_from(entry: AnyFunction, kernels: Container[AnyFunction]) -> list[AnyFunction]:
    """The entry, and every kernel that it calls directly or through others."""
    reached = [entry]
    for function in reached:  # The list grows as it is read.
        for value in _globals_of(function):
            if isinstance(value, FunctionType) and value in kernels and value not in reached:
                reached.append(value)
    return reached


def _globals_of(function: AnyFunction) -> Iterator[object]:
    """The values that a function names, in its own module or as attributes of another, as in `layers.IP`."""
    names = list(_names_in(function.__code__))
    namespaces = [function.__globals__]
    for namespace in namespaces:  # The list grows as it is read.
        for value in (namespace[name] for name in names if name in namespace):
            if not isinstance(value, ModuleType):
                yield value
            elif not any(vars(value) is known for known in namespaces):
                namespaces.append(vars(value))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _digest(reached: list[AnyFunction], options: Mapping[str, bool]) -> str:
    """A hash of the kernels' source files, and of the values that Numba builds into their machine code."""
    import numpy as np

    # Numba imports the modules by name when it loads the code, so a module that has moved needs new code.
    digest = hashlib.sha256(repr((options, [function.__module__ for function in reached])).encode())
    for file in dict.fromkeys(function.__code__.co_filename for function in reached):
        digest.update(Path(file).read_bytes())
    for function in reached:
        for value in (*_globals_of(function), function.__defaults__):
            if isinstance(value, int | float | str | bytes | tuple | np.ndarray | np.generic | np.dtype):
                digest.update(pickle.dumps(value))
            elif isinstance(value, type) and issubclass(value, tuple):
                digest.update(repr(getattr(value, "_fields", ())).encode())
    return digest.hexdigest()[:16]


def _in_cache_folder(entry: AnyFunction, digest: str) -> AnyFunction:
    """The same function, but from a copy of its file in the cache folder. Numba keeps machine code beside the file."""
    source = Path(entry.__code__.co_filename)
    copy = platformdirs.user_cache_path("brimpy") / "kernels" / f"{entry.__name__}-{digest}" / source.name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        with atomic_file(copy) as file:
            file.write(source.read_bytes())
    code = entry.__code__.replace(co_filename=str(copy))
    return FunctionType(code, entry.__globals__, entry.__name__, entry.__defaults__)


@cache
def _say_compiling() -> None:
    if sys.stderr:
        print("brimpy: compiling the loops that read large files; this is needed once", file=sys.stderr, flush=True)


@cache
def _listen_to_compiler() -> None:
    from numba.core import event

    class Passes(event.Listener):  # type: ignore[misc]
        """Numba tells it of every function in the process, so it ignores those of a program that imports brimpy."""

        due = 0.0

        def on_start(self, started: Any) -> None:
            is_ours = any(started.data["module"] == function.__module__ for function in _registered.copy())
            if is_ours and time.monotonic() >= self.due:
                self.due = time.monotonic() + _SECONDS_BETWEEN_NEWS
                for listener in _listeners or [_say_compiling]:
                    listener()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:run_pass", Passes())
