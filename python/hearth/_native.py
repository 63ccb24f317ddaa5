"""Calls the C API through cffi, which releases the GIL for each call and needs no extension module."""

import json
import os
import re
import threading
import warnings
from collections.abc import Callable, Mapping
from types import TracebackType
from typing import Any

import cffi

from _hearth_installation import HEADERS, LIBRARY
from hearth._errors import BadImage, Error, OptionError, PromptTooLong

Handlers = Mapping[str, Callable[[Any], object] | None]

_ERRORS = {2: OptionError, 3: PromptTooLong, 4: BadImage}

ffi: Any = cffi.FFI()
for _header in HEADERS:
    # cffi has no preprocessor.
    ffi.cdef(re.sub(r"#ifdef __cplusplus.*?#endif|^#[^\n]*", "", _header.read_text("utf-8"), flags=re.S | re.M))
lib: Any = ffi.dlopen(str(LIBRARY))


def version() -> str:
    return str(ffi.string(lib.hearth_version()).decode())


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise OptionError(f"an option cannot be a {type(value).__name__}")


def encode(value: object) -> bytes:
    try:
        return json.dumps(value, default=_plain, allow_nan=False).encode()
    except OptionError:
        raise
    except ValueError:
        raise OptionError("an option is infinite, or not a number") from None


def encode_path(path: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise OptionError(f"{path!r}: a path cannot hold a null character")
    return encoded


def _warn(message: str) -> None:
    warnings.warn(message, RuntimeWarning, stacklevel=1)


class Events:
    """Passes a call's events to Python functions, and what those raise back to the call's caller.

    Python runs signal handlers only between bytecodes. The "poll" event gives it some, so Ctrl-C arrives here as an
    exception like any other.
    """

    def __init__(self, handlers: Handlers | None = None) -> None:
        failures: list[BaseException] = []
        known = {"warning": _warn} | {name: handler for name, handler in (handlers or {}).items() if handler}

        # Neither function refers to self: a cycle would keep a listener's work alive until the next collection.
        def receive(_context: Any, event: Any, data: Any) -> int:
            if handler := known.get(ffi.string(event).decode()):
                handler(json.loads(ffi.string(data)))
            return 0

        def keep(_kind: type[BaseException], error: BaseException, _traceback: TracebackType | None) -> None:
            failures.append(error)

        self._failures = failures
        self.arguments = (ffi.callback("hearth_callback", receive, error=1, onerror=keep), ffi.NULL)

    def check(self, status: int) -> None:
        if self._failures:
            raise self._failures.pop()
        if status != 0:
            raise _ERRORS.get(status, Error)(ffi.string(lib.hearth_last_error()).decode(errors="replace"))

    def result(self, function: Any, *arguments: object) -> Any:
        """Calls a function whose last parameter receives JSON."""
        output = ffi.new("char**")
        try:
            self.check(function(*arguments, output))
            return json.loads(ffi.string(output[0]))
        finally:
            lib.hearth_free(output[0])


def call(function: Any, *arguments: object, handlers: Handlers | None = None) -> Any:
    """Calls a function that ends with a callback, its context, and a place for JSON."""
    events = Events(handlers)
    return events.result(function, *arguments, *events.arguments)


class Handle:
    """Owns an object of the C API."""

    _process: int | None = None
    _lock = threading.Lock()

    def __init__(self, kind: str, make: Callable[[Any], int], events: Events) -> None:
        with Handle._lock:
            Handle._process = Handle._process or os.getpid()
        self._refuse_fork()
        self._free = getattr(lib, f"hearth_free_{kind}")
        self._output = ffi.new(f"hearth_{kind}**")
        events.check(make(self._output))

    @property
    def pointer(self) -> Any:
        self._refuse_fork()
        return self._output[0]

    def _refuse_fork(self) -> None:
        # A forked process has none of the library's threads, and would wait for them for ever.
        if Handle._process != os.getpid():
            raise Error('Hearth cannot be used after a fork: start processes with the "spawn" method')

    def __del__(self, process: Callable[[], int] = os.getpid) -> None:
        if hasattr(self, "_output") and self._process == process():
            self._free(self._output[0])

    def __reduce__(self) -> Any:
        raise TypeError("a model cannot be copied or pickled: load it in each process")
