class Error(Exception):
    """A failure with a message fit to show to a user: it names the file or value, and the cause."""


class OptionError(Error, ValueError):
    """An option that is out of range or that the model cannot honour. It would fail for any input."""


class PromptTooLong(OptionError):
    """A prompt that leaves no room in a language model's context for a reply."""


class BadImage(Error):
    """An image that is damaged, too large, or of a kind that Hearth does not read."""


class FileError(Error, OSError):
    """Programs that were written for faster-whisper expect an OSError for a recording or a model that is not there."""
