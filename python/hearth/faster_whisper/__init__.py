"""faster-whisper's interface, on Hearth. An argument that Hearth cannot honour raises OptionError, a ValueError."""

from hearth.faster_whisper import tokenizer
from hearth.faster_whisper.audio import decode_audio
from hearth.faster_whisper.transcribe import BatchedInferencePipeline, WhisperModel
from hearth.faster_whisper.utils import available_models, download_model, format_timestamp

# The release of faster-whisper whose interface this is.
__version__ = "1.2.1"

__all__ = [
    "BatchedInferencePipeline",
    "WhisperModel",
    "available_models",
    "decode_audio",
    "download_model",
    "format_timestamp",
    "tokenizer",
]
