"""Speech and language models on the hardware that you already own."""

from hearth._errors import BadImage, Error, OptionError, PromptTooLong
from hearth._language import ChatOptions, LanguageModel, Message, Reply, Tool, ToolCall
from hearth._native import version as _version
from hearth._options import DownloadProgress, ModelOptions, SpeechOptions, TranscribeOptions
from hearth._speech import Commands, Listener, SpeechModel
from hearth._transcript import Progress, Segment, Transcript, Word

__version__ = _version()

__all__ = [
    "BadImage",
    "ChatOptions",
    "Commands",
    "DownloadProgress",
    "Error",
    "LanguageModel",
    "Listener",
    "Message",
    "ModelOptions",
    "OptionError",
    "Progress",
    "PromptTooLong",
    "Reply",
    "Segment",
    "SpeechModel",
    "SpeechOptions",
    "Tool",
    "ToolCall",
    "TranscribeOptions",
    "Transcript",
    "Word",
]
