import tempfile
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearth._audio import SAMPLE_RATE, Recording, opened
from hearth._errors import OptionError
from hearth._native import Events, lib


def _decode_channel(descriptor: int, name: bytes, channel: int) -> NDArray[np.float32]:
    events = Events()
    with tempfile.TemporaryFile() as output:
        events.check(lib.hearth_unstable_decode(descriptor, name, channel, output.fileno(), *events.arguments))
        output.seek(0)
        return np.fromfile(output, np.float32)


def decode_audio(input_file: Recording, sampling_rate: int = SAMPLE_RATE, split_stereo: bool = False) -> Any:
    """Gives mono samples, or with `split_stereo` the left and the right channel."""
    if sampling_rate != SAMPLE_RATE:
        raise OptionError(f"Hearth decodes only to sampling_rate={SAMPLE_RATE}")
    with opened(input_file) as file:
        if split_stereo:
            return _decode_channel(*file, 1), _decode_channel(*file, 2)
        return _decode_channel(*file, 0)
