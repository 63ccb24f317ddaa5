"""Turns the forms in which Python holds audio into those that the C API takes."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from hearth._errors import FileError, OptionError
from hearth._native import encode_path, ffi

SAMPLE_RATE = 16000

Samples = NDArray[np.floating[Any]] | NDArray[np.int16]
Recording = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


def as_floats(samples: Samples) -> NDArray[np.float32]:
    if not isinstance(samples, np.ndarray):
        raise TypeError(f"samples must be a NumPy array, not {type(samples).__name__}")
    if samples.ndim != 1:
        raise OptionError(f"samples must be mono, in one dimension, but their shape is {samples.shape}")
    if samples.dtype.kind == "i" and samples.itemsize == 2:
        return samples.astype(np.float32) / np.float32(32768)
    if samples.dtype.kind != "f":
        raise OptionError(f"samples must be floats from -1 to 1, or int16, not {samples.dtype}")
    return np.ascontiguousarray(samples, np.float32)


def sample_arguments(samples: Samples) -> tuple[Any, int]:
    floats = as_floats(samples)
    return ffi.from_buffer("float[]", floats), len(floats)


@contextmanager
def opened(recording: Recording) -> Iterator[tuple[int, bytes]]:
    """A descriptor, and a name for messages. A file object is read from where it stands, and stays open."""
    if isinstance(recording, str | os.PathLike):
        name = encode_path(recording)
        try:
            descriptor = os.open(name, os.O_RDONLY)
        except OSError as error:
            raise FileError(f"{os.fsdecode(name)}: cannot open: {error.strerror}") from error
        try:
            yield descriptor, name
        finally:
            os.close(descriptor)
        return
    # A file object's own descriptor will not do: it may be ahead of a buffer, or hold compressed data.
    with tempfile.TemporaryFile() as copy:
        if isinstance(recording, bytes | bytearray | memoryview):
            copy.write(recording)
        elif hasattr(recording, "read"):
            shutil.copyfileobj(recording, copy)
        else:
            raise TypeError(f"audio must be a path, bytes, a file or a NumPy array, not {type(recording).__name__}")
        copy.seek(0)
        label = getattr(recording, "name", None)
        yield copy.fileno(), encode_path(label if isinstance(label, str) else "the audio")
