"""transformers' Parakeet, TDT or CTC, which Hearth's is compared with."""

import itertools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from huggingface_hub import snapshot_download, try_to_load_from_cache
from transformers.audio_utils import mel_filter_bank

from parakeet_audio import FFT_SIZE, parakeet_features
from recordings import SAMPLE_RATE, Floats


class TimedToken(NamedTuple):
    id: int
    frame: int
    frames: int


def is_parakeet(model: str) -> bool:
    config = Path(model) / "config.json"
    return "parakeet" in (config.read_text() if config.exists() else model)


def parakeet_folder(model: str) -> Path:
    """The folder for "parakeet", a hub id or a folder."""
    if Path(model).is_dir():
        return Path(model)
    repository = "nvidia/parakeet-tdt-0.6b-v3" if model == "parakeet" else model
    # A cached revision is the one that Hearth uses, and needs no network.
    if isinstance(cached := try_to_load_from_cache(repository, "model.safetensors"), str):
        return Path(cached).parent
    return Path(snapshot_download(repository, allow_patterns=["*.json", "model.safetensors"]))


def mel_filters(bands: int) -> Floats:
    """[bins, bands]"""
    filters = mel_filter_bank(FFT_SIZE // 2 + 1, bands, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney")
    return np.asarray(filters, np.float32)


class ParakeetReference:
    def __init__(self, model: Any) -> None:
        self.model = model.float().eval()
        self.is_tdt: bool = model.config.model_type == "parakeet_tdt"
        self.blank: int = model.config.blank_token_id if self.is_tdt else model.config.pad_token_id
        self.mel_filters = mel_filters(model.config.encoder_config.num_mel_bins)

    @classmethod
    def load(cls, folder: Path) -> "ParakeetReference":
        is_tdt = transformers.AutoConfig.from_pretrained(folder).model_type == "parakeet_tdt"
        kind: Any = transformers.ParakeetForTDT if is_tdt else transformers.ParakeetForCTC
        return cls(kind.from_pretrained(folder, dtype=torch.float32))

    def features(self, audio: Floats) -> Floats:
        return parakeet_features(audio, self.mel_filters)

    @torch.inference_mode()
    def encoded(self, audio: Floats) -> Floats:
        """The last conformer layer's output, as [frames, width]."""
        encoded: Floats = self.model.encoder(**self._inputs(audio)).last_hidden_state[0].numpy()
        return encoded

    @torch.inference_mode()
    def greedy_tokens(self, audio: Floats) -> list[TimedToken]:
        """What generate() gives, without blanks."""
        inputs = self._inputs(audio)
        if self.is_tdt:
            ids, lengths, frames_used = self._generate_tdt(inputs)
        else:
            runs = [list(run) for _, run in itertools.groupby(self.model.generate(**inputs)[0].tolist())]
            ids = [run[0] for run in runs]
            lengths = frames_used = [len(run) for run in runs]
        steps = map(TimedToken, ids, itertools.accumulate(frames_used, initial=0), lengths)
        return [step for step in steps if step.id != self.blank]

    def _generate_tdt(self, inputs: dict[str, torch.Tensor]) -> tuple[list[int], list[int], list[int]]:
        """Each step's token, its duration, and the frames that the search then moved on.

        generate() ignores max_symbols_per_step, so a seeded model can stay on one frame. A hook adds that rule.
        """
        config, lengths = self.model.config, [0]
        on_this_frame = 0

        def leave_a_full_frame(_module: Any, _inputs: Any, logits: torch.Tensor) -> None:
            nonlocal on_this_frame
            tokens, durations = logits.view(-1).split(config.vocab_size)  # type: ignore[no-untyped-call]
            lengths.append(int(durations.argmax()))
            on_this_frame = on_this_frame + 1 if lengths[-1] == 0 and tokens.argmax() != self.blank else 0
            if on_this_frame == config.max_symbols_per_step:
                durations[1], on_this_frame = durations.max() + 1, 0

        with self.model.joint.head.register_forward_hook(leave_a_full_frame):
            limit = config.max_symbols_per_step * inputs["attention_mask"].numel()
            # Hearth does not download generation_config.json, which holds these two.
            durations = list(range(config.vocab_size, config.vocab_size + len(config.durations)))
            output = self.model.generate(
                **inputs, max_new_tokens=limit, decoder_start_token_id=self.blank, suppress_tokens=durations
            )
        return output.sequences[0].tolist(), lengths, output.durations[0].tolist()

    def _inputs(self, audio: Floats) -> dict[str, torch.Tensor]:
        features = torch.from_numpy(self.features(audio))[None]
        return {"input_features": features, "attention_mask": torch.ones(features.shape[:2], dtype=torch.bool)}
