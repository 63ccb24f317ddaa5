import collections
import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearth._audio import SAMPLE_RATE, Recording, Samples, as_floats, sample_arguments
from hearth._errors import OptionError
from hearth._native import Events, call, encode, lib
from hearth._options import TranscribeOptions, load_model
from hearth.faster_whisper._options import (
    APPENDED,
    PREPENDED,
    TEMPERATURES,
    gather,
    model_options,
    refuse_unless,
    transcribe_options,
)
from hearth.faster_whisper._pieces import Piece, Stretch, clipped, packed
from hearth.faster_whisper._streaming import hear
from hearth.faster_whisper._types import Segment, TranscriptionInfo, TranscriptionOptions, Word
from hearth.faster_whisper.audio import decode_audio
from hearth.faster_whisper.utils import download_model, get_logger, original_name
from hearth.faster_whisper.vad import VadOptions, get_speech_timestamps

__all__ = ["BatchedInferencePipeline", "Segment", "TranscriptionInfo", "TranscriptionOptions", "WhisperModel", "Word"]

_WINDOW_SECONDS = 30
_WINDOW = _WINDOW_SECONDS * SAMPLE_RATE


def _samples_of(audio: Recording | Samples) -> NDArray[np.float32]:
    return as_floats(audio if isinstance(audio, np.ndarray) else decode_audio(audio))


def _vad_options(given: Mapping[str, Any] | VadOptions | None) -> VadOptions:
    return given if isinstance(given, VadOptions) else VadOptions(**given or {})


def _speech_in(samples: Samples, options: VadOptions) -> list[Stretch]:
    return [(stretch["start"], stretch["end"]) for stretch in get_speech_timestamps(samples, options)]


class WhisperModel:
    """Any number of threads may call one model, so `num_workers` has nothing to change."""

    def __init__(
        self,
        model_size_or_path: str | os.PathLike[str],
        device: str = "auto",
        device_index: int | list[int] = 0,
        compute_type: str = "default",
        cpu_threads: int = 0,
        num_workers: int = 1,
        download_root: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
        files: Mapping[str, Any] | None = None,
        revision: str | None = None,
        use_auth_token: str | bool | None = None,
        **model_kwargs: Any,
    ) -> None:
        refuse_unless("files", files and list(files), None)
        if model_kwargs:
            raise OptionError(f"Hearth has none of CTranslate2's options: {', '.join(model_kwargs)}")
        options = model_options(device, device_index, compute_type, cpu_threads)
        name = os.fspath(model_size_or_path)
        if os.path.isfile(os.path.join(name, "model.bin")):
            raise OptionError(f"{name}: is converted for CTranslate2; give Hearth the checkpoint that it was made from")
        if not os.path.exists(name):
            name = original_name(name)
            if download_root or local_files_only or revision or use_auth_token is not None:
                name = download_model(name, None, local_files_only, download_root, revision, use_auth_token)
        self.logger = get_logger()
        self._handle = load_model("speech_model", name, options, None)
        traits = Events().result(lib.hearth_unstable_traits, self._handle.pointer)
        if traits["family"].lower() != "whisper":
            raise OptionError(f"{model_size_or_path}: is not a Whisper model; hearth.SpeechModel runs it")
        self._languages: list[str] = traits["languages"]

    @property
    def supported_languages(self) -> list[str]:
        return list(self._languages)

    def transcribe(
        self,
        audio: Recording | Samples,
        language: str | None = None,
        task: str = "transcribe",
        log_progress: bool = False,
        beam_size: int = 5,
        best_of: int = 5,
        patience: float = 1,
        length_penalty: float = 1,
        repetition_penalty: float = 1,
        no_repeat_ngram_size: int = 0,
        temperature: float | Sequence[float] = TEMPERATURES,
        compression_ratio_threshold: float | None = 2.4,
        log_prob_threshold: float | None = -1.0,
        no_speech_threshold: float | None = 0.6,
        condition_on_previous_text: bool = True,
        prompt_reset_on_temperature: float = 0.5,
        initial_prompt: str | Iterable[int] | None = None,
        prefix: str | None = None,
        suppress_blank: bool = True,
        suppress_tokens: Sequence[int] | None = (-1,),
        without_timestamps: bool = False,
        max_initial_timestamp: float = 1.0,
        word_timestamps: bool = False,
        prepend_punctuations: str = PREPENDED,
        append_punctuations: str = APPENDED,
        multilingual: bool = False,
        vad_filter: bool = False,
        vad_parameters: Mapping[str, Any] | VadOptions | None = None,
        max_new_tokens: int | None = None,
        chunk_length: int | None = None,
        clip_timestamps: str | Sequence[float] = "0",
        hallucination_silence_threshold: float | None = None,
        hotwords: str | None = None,
        language_detection_threshold: float | None = 0.5,
        language_detection_segments: int = 1,
    ) -> tuple[Iterator[Segment], TranscriptionInfo]:
        """Walks through the audio a window at a time. The work starts when the segments are first read."""
        arguments = dict(locals())
        refuse_unless("chunk_length", chunk_length, None, _WINDOW_SECONDS)
        given = gather(arguments)
        options = transcribe_options(given, task)
        samples = _samples_of(audio)
        vad_options = None
        if vad_filter and clip_timestamps == "0":
            vad_options = _vad_options(vad_parameters)
            pieces = [Piece(samples, _speech_in(samples, vad_options))]
        else:
            listed = clip_timestamps.split(",") if isinstance(clip_timestamps, str) else clip_timestamps
            times = [float(time) for time in listed if time != ""] or [0.0]
            clips = clipped(zip(times[::2], [*times[1::2], math.inf], strict=False), len(samples))
            pieces = [Piece(samples, [clip]) for clip in clips]
        info = self._prepare(arguments, given, options, samples, pieces, vad_options)
        return self._segments(pieces, options, info, log_progress, at_once=1), info

    def detect_language(
        self,
        audio: Samples | None = None,
        features: Samples | None = None,
        vad_filter: bool = False,
        vad_parameters: Mapping[str, Any] | VadOptions | None = None,
        language_detection_segments: int = 1,
        language_detection_threshold: float | None = 0.5,
    ) -> tuple[str, float, list[tuple[str, float]]]:
        """The first window that passes the threshold decides, and otherwise the majority."""
        if audio is None or features is not None:
            raise OptionError("Hearth detects the language in audio, and takes no features")
        if len(self._languages) == 1:
            return self._languages[0], 1.0, [(self._languages[0], 1.0)]
        samples = as_floats(audio)
        if vad_filter:
            samples = Piece(samples, _speech_in(samples, _vad_options(vad_parameters))).samples()
        votes = collections.defaultdict(list)
        for start in range(0, max(1, min(len(samples), language_detection_segments * _WINDOW)), _WINDOW):
            window = sample_arguments(samples[start : start + _WINDOW])
            found = call(lib.hearth_unstable_detect_language, self._handle.pointer, *window)
            ranking = sorted(found.items(), key=lambda entry: -entry[1])
            language, probability = ranking[0]
            if language_detection_threshold is None or probability > language_detection_threshold:
                return language, probability, ranking
            votes[language].append(probability)
        language = max(votes, key=lambda code: len(votes[code]))
        return language, max(votes[language]), ranking

    def _prepare(
        self,
        arguments: Mapping[str, Any],
        given: TranscriptionOptions,
        options: TranscribeOptions,
        samples: Samples,
        pieces: Sequence[Piece],
        vad_options: VadOptions | None,
    ) -> TranscriptionInfo:
        """Settles the language, and puts it into `options`."""
        language, probability, ranking = arguments["language"], 1.0, None
        if len(self._languages) == 1:
            if language not in (None, *self._languages):
                self.logger.warning(
                    "The model knows only '%s', so language='%s' is not used", *self._languages, language
                )
            language = self._languages[0]
        elif language is None:
            count = arguments["language_detection_segments"]
            opening = np.empty(0, np.float32)
            for piece in pieces:
                if len(opening) < count * _WINDOW:
                    opening = np.concatenate([opening, piece.samples()[: count * _WINDOW]])
            threshold = arguments["language_detection_threshold"]
            language, probability, ranking = self.detect_language(opening, None, False, None, count, threshold)
            self.logger.info("Detected language '%s' with probability %.2f", language, probability)
        options["language"] = language
        # An empty recording has the options checked now, and not once the first segment is read.
        call(
            lib.hearth_unstable_transcribe_piece, self._handle.pointer, *sample_arguments(samples[:0]), encode(options)
        )
        if given.multilingual and len(self._languages) > 1:
            # Whisper's own walk keeps its first language. Cutting at pauses decides it for each passage.
            options.update({"language": "auto", "windowing": "speech"})
        heard = sum(map(len, pieces)) if vad_options else len(samples)
        seconds = (len(samples) / SAMPLE_RATE, heard / SAMPLE_RATE)
        return TranscriptionInfo(language, probability, *seconds, ranking, given, vad_options)

    def _segments(
        self, pieces: Sequence[Piece], options: TranscribeOptions, info: TranscriptionInfo, log: bool, at_once: int
    ) -> Iterator[Segment]:
        has_words = info.transcription_options.word_timestamps
        for number, (piece, heard) in enumerate(hear(self._handle, filter(len, pieces), options, at_once), 1):
            segment = replace(piece.restore(heard, has_words), id=number)
            if log:
                print(f"\r{segment.end:.0f} of {info.duration:.0f} seconds", end="", file=sys.stderr, flush=True)
            yield segment
        if log:
            print(file=sys.stderr)


class BatchedInferencePipeline:
    def __init__(self, model: WhisperModel) -> None:
        self.model = model

    def transcribe(
        self,
        audio: Recording | Samples,
        language: str | None = None,
        task: str = "transcribe",
        log_progress: bool = False,
        beam_size: int = 5,
        best_of: int = 5,
        patience: float = 1,
        length_penalty: float = 1,
        repetition_penalty: float = 1,
        no_repeat_ngram_size: int = 0,
        temperature: float | Sequence[float] = TEMPERATURES,
        compression_ratio_threshold: float | None = 2.4,
        log_prob_threshold: float | None = -1.0,
        no_speech_threshold: float | None = 0.6,
        condition_on_previous_text: bool = True,
        prompt_reset_on_temperature: float = 0.5,
        initial_prompt: str | Iterable[int] | None = None,
        prefix: str | None = None,
        suppress_blank: bool = True,
        suppress_tokens: Sequence[int] | None = (-1,),
        without_timestamps: bool = True,
        max_initial_timestamp: float = 1.0,
        word_timestamps: bool = False,
        prepend_punctuations: str = PREPENDED,
        append_punctuations: str = APPENDED,
        multilingual: bool = False,
        vad_filter: bool = True,
        vad_parameters: Mapping[str, Any] | VadOptions | None = None,
        max_new_tokens: int | None = None,
        chunk_length: int | None = None,
        clip_timestamps: Sequence[Mapping[str, float]] | None = None,
        hallucination_silence_threshold: float | None = None,
        batch_size: int = 8,
        hotwords: str | None = None,
        language_detection_threshold: float | None = 0.5,
        language_detection_segments: int = 1,
    ) -> tuple[Iterator[Segment], TranscriptionInfo]:
        """Cuts the audio into chunks, and hears `batch_size` of them at once.

        As in faster-whisper, a chunk does not see the text before it, and only the first temperature is used.
        """
        arguments = dict(locals())
        given = gather(arguments)
        given = replace(given, temperatures=given.temperatures[:1], condition_on_previous_text=False)
        options = transcribe_options(given, task)
        seconds = chunk_length or _WINDOW_SECONDS
        if not 0 < seconds <= _WINDOW_SECONDS or batch_size < 1:
            raise OptionError(f"chunk_length must be at most {_WINDOW_SECONDS}, and batch_size at least 1")
        samples = _samples_of(audio)
        vad_options = None
        if clip_timestamps:
            groups = [[clip] for clip in clipped(((c["start"], c["end"]) for c in clip_timestamps), len(samples))]
        elif vad_filter:
            vad_options = _vad_options({"min_silence_duration_ms": 160} if vad_parameters is None else vad_parameters)
            vad_options = replace(vad_options, max_speech_duration_s=min(seconds, vad_options.max_speech_duration_s))
            groups = packed(_speech_in(samples, vad_options), seconds * SAMPLE_RATE)
        elif len(samples) <= seconds * SAMPLE_RATE:
            groups = [[(0, len(samples))]]
        else:
            raise RuntimeError("audio that is longer than a chunk needs vad_filter=True, or clip_timestamps")
        pieces = [Piece(samples, group) for group in groups]
        info = self.model._prepare(arguments, given, options, samples, pieces, vad_options)
        return self.model._segments(pieces, options, info, log_progress, batch_size), info
