"""The keyword arguments that several calls share. The C++ headers of the same names describe each."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from hearth._native import Events, Handle, encode, encode_path, lib


@dataclass(frozen=True)
class DownloadProgress:
    file: str
    bytes_done: int
    bytes_total: int
    file_number: int
    file_count: int


class ModelOptions(TypedDict, total=False):
    device: str
    precision: Literal["int8", "f32", "int4", "f16"]
    threads: int
    word_timestamps: bool
    context_length: int
    cache_tokens: int
    cache_precision: Literal["int8", "f32"]
    static_shapes: bool


class SpeechOptions(TypedDict, total=False):
    """For recordings and for live audio."""

    language: str | None
    translate: bool
    word_timestamps: bool
    segment_timestamps: bool
    prompt: str | None
    names: Sequence[str]
    beam_size: int
    best_of: int
    temperature: float
    temperature_increment: float
    compression_ratio_threshold: float
    logprob_threshold: float
    no_speech_threshold: float
    suppress_non_speech: bool
    seed: int


class TranscribeOptions(SpeechOptions, total=False):
    detect_language_only: bool
    windowing: Literal["speech", "sequential", "full"]
    offset: float
    duration: float
    carry_prompt: bool
    max_context: int
    track: str
    channel: int
    diarize: bool


def load_model(
    kind: str,
    name: str | os.PathLike[str],
    options: ModelOptions,
    on_download: Callable[[DownloadProgress], object] | None,
) -> Handle:
    events = Events({"download": on_download and (lambda data: on_download(DownloadProgress(**data)))})

    def load(output: Any) -> int:
        return int(getattr(lib, f"hearth_load_{kind}")(encode_path(name), encode(options), *events.arguments, output))

    return Handle(kind, load, events)
