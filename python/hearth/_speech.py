import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from typing_extensions import Unpack

from hearth._audio import Recording, Samples, opened, sample_arguments
from hearth._errors import Error
from hearth._native import Events, Handle, Handlers, call, encode, encode_path, ffi, lib
from hearth._options import DownloadProgress, ModelOptions, SpeechOptions, TranscribeOptions, load_model
from hearth._transcript import Progress, Segment, Transcript, read_segment, read_transcript

Path = str | os.PathLike[str]


class Commands:
    """The sentences that a home knows. They serve any model, and any number of threads.

    `home` lists floors, areas and entities, and brings Home Assistant's own sentences. `sentences` are files or folders
    in Home Assistant's custom_sentences syntax.
    """

    def __init__(self, home: Path | None = None, sentences: Path | Iterable[Path] = ()) -> None:
        paths = [sentences] if isinstance(sentences, str | os.PathLike) else list(sentences)
        sources = encode({"home": home, "sentences": paths})
        self._handle = Handle("commands", lambda output: lib.hearth_load_commands(sources, output), Events())


def _pointer_to(commands: Commands | None) -> Any:
    return commands._handle.pointer if commands else ffi.NULL


def _segment_handler(on_segment: Callable[[Segment], object] | None) -> Callable[[Any], object] | None:
    return on_segment and (lambda data: on_segment(read_segment(data)))


class Listener:
    """Transcribes audio as it arrives, so that the text is usually ready by finish(). See SpeechModel.listen()."""

    def __init__(self, model: Handle, options: bytes, commands: Commands | None, handlers: Handlers) -> None:
        events = self._events = Events(handlers)
        arguments = (model.pointer, options, _pointer_to(commands), *events.arguments)
        self._handle = Handle("listener", lambda output: lib.hearth_listen(*arguments, output), events)
        self._in_use = threading.Lock()

    def push(self, samples: Samples) -> None:
        """Mono, 16 kHz, in pieces of any size. Callbacks run within this call and finish()."""
        self._alone(lambda: self._events.check(lib.hearth_push(self._handle.pointer, *sample_arguments(samples))))

    def finish(self) -> Transcript:
        """Ends the audio."""
        return read_transcript(self._alone(lambda: self._events.result(lib.hearth_finish, self._handle.pointer)))

    def _alone(self, work: Callable[[], Any]) -> Any:
        if not self._in_use.acquire(blocking=False):
            raise Error("a listener takes one call at a time")
        try:
            return work()
        finally:
            self._in_use.release()


class SpeechModel:
    """A loaded speech model. Any number of threads may call it, and their work is batched.

    `name` is a short name ("small", "parakeet"), a hub id, a folder or a file. It is downloaded if need be.
    """

    def __init__(
        self,
        name: Path,
        *,
        on_download: Callable[[DownloadProgress], object] | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        self._handle = load_model("speech_model", name, options, on_download)

    def transcribe(
        self,
        audio: Recording | Samples,
        *,
        commands: Commands | None = None,
        on_segment: Callable[[Segment], object] | None = None,
        on_progress: Callable[[Progress], object] | None = None,
        **options: Unpack[TranscribeOptions],
    ) -> Transcript:
        """Takes any audio or video file as a path, its bytes or a file object; or mono 16 kHz samples in an array.

        Callbacks run on the calling thread. What one raises ends the work, and is raised here.
        """
        handlers: Handlers = {
            "segment": _segment_handler(on_segment),
            "progress": on_progress and (lambda data: on_progress(Progress(**data))),
        }

        def run(function: Any, *source: object) -> Transcript:
            arguments = (self._handle.pointer, *source, encode(options), _pointer_to(commands))
            return read_transcript(call(function, *arguments, handlers=handlers))

        if isinstance(audio, np.ndarray):
            return run(lib.hearth_transcribe, *sample_arguments(audio))
        if isinstance(audio, str | os.PathLike):
            return run(lib.hearth_transcribe_file, encode_path(audio))
        with opened(audio) as file:
            return run(lib.hearth_transcribe_descriptor, *file)

    def listen(
        self,
        *,
        commands: Commands | None = None,
        on_segment: Callable[[Segment], object] | None = None,
        on_text: Callable[[str], object] | None = None,
        keep_segments: bool = True,
        **options: Unpack[SpeechOptions],
    ) -> Listener:
        """Starts on audio that is still arriving.

        `on_text` gets the text piece by piece, and nothing is taken back. For a stream with no end, turn
        `keep_segments` off, so that memory stays flat.
        """
        settings = encode({**options, "keep_segments": keep_segments, "stream_text": on_text is not None})
        return Listener(self._handle, settings, commands, {"segment": _segment_handler(on_segment), "text": on_text})
