"""Runs the model on other threads, while a generator yields the segments in order."""

import collections
import itertools
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from hearth._audio import sample_arguments
from hearth._native import Handle, call, encode, lib
from hearth._options import TranscribeOptions
from hearth._transcript import Segment as HeardSegment
from hearth._transcript import read_segment
from hearth.faster_whisper._pieces import Piece


class _Abandoned(Exception):
    pass


class _Job:
    def __init__(self, function: Callable[..., Any], piece: Piece, abandoned: threading.Event) -> None:
        self.piece = piece
        self._results: queue.SimpleQueue[HeardSegment | BaseException | None] = queue.SimpleQueue()
        self._abandoned = abandoned
        self._is_script = threading.current_thread() is threading.main_thread()
        threading.Thread(target=self._run, args=(function,), daemon=False).start()

    def _poll(self, _: object) -> None:
        # A script that ends with a generator half read must not wait for the rest of its recording.
        if self._abandoned.is_set() or (self._is_script and not threading.main_thread().is_alive()):
            raise _Abandoned

    def _run(self, function: Callable[..., Any]) -> None:
        try:
            handlers = {"segment": lambda data: self._results.put(read_segment(data)), "poll": self._poll}
            function(self.piece, handlers)
            self._results.put(None)
        except BaseException as error:
            self._results.put(error)

    def __iter__(self) -> Iterator[HeardSegment]:
        while (result := self._results.get()) is not None:
            if isinstance(result, BaseException):
                raise result
            yield result


def hear(
    model: Handle, pieces: Iterable[Piece], options: TranscribeOptions, at_once: int
) -> Iterator[tuple[Piece, HeardSegment]]:
    """Nothing starts before the first segment is asked for, and closing the generator stops the work."""

    def transcribe(piece: Piece, handlers: Any) -> None:
        arguments = (model.pointer, *sample_arguments(piece.samples()), encode(options))
        call(lib.hearth_unstable_transcribe_piece, *arguments, handlers=handlers)

    abandoned = threading.Event()
    waiting = iter(pieces)
    jobs: collections.deque[_Job] = collections.deque()
    try:
        while True:
            jobs.extend(_Job(transcribe, piece, abandoned) for piece in itertools.islice(waiting, at_once - len(jobs)))
            if not jobs:
                return
            job = jobs.popleft()
            for segment in job:
                yield job.piece, segment
    finally:
        abandoned.set()
