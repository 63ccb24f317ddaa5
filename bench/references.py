"""The implementations that Hearth is compared with, transformers and openai-whisper, on the same weights."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
import whisper
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from hearth_runs import Transcript
from recordings import SAMPLE_RATE, Floats

HOP = 160
MOST_SAMPLED_TOKENS = 224

# Applied in order. whisper.cpp's files use the same names.
OPENAI_NAME_PARTS = {
    "model.": "",
    "layers": "blocks",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "self_attn": "attn",
    "encoder_attn": "cross_attn",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


def openai_name(name: str) -> str:
    for part, replacement in OPENAI_NAME_PARTS.items():
        name = name.replace(part, replacement)
    return name


def model_folder(model: str) -> Path:
    """The folder for a short name ("tiny"), a hub id or a folder. A sharded model needs `hearth pull` first."""
    if Path(model).is_dir():
        return Path(model)
    repository = model if "/" in model else f"openai/whisper-{model}"
    # A cached revision is the one that Hearth uses, and needs no network.
    cached = try_to_load_from_cache(repository, "config.json")
    folder = Path(cached if isinstance(cached, str) else hf_hub_download(repository, "config.json")).parent
    weights = [] if (folder / "model.safetensors.index.json").exists() else ["model.safetensors"]
    for name in ("generation_config.json", "vocab.json", "tokenizer.json", *weights):
        hf_hub_download(repository, name, revision=folder.name)
    return folder


def mel_window(audio: Floats, bands: int) -> Floats:
    """Transformers' log-mel of up to 30 s, as [frames, bands], but padded with 0.0 as openai-whisper pads it."""
    extractor = transformers.WhisperFeatureExtractor(feature_size=bands)  # type: ignore[no-untyped-call]
    mel: Floats = np.array(extractor(audio, sampling_rate=SAMPLE_RATE).input_features[0], np.float32).T
    mel[len(audio) // HOP :] = 0
    return mel


class Reference:
    """A transformers model in f32, and openai-whisper holding its weights and alignment heads."""

    def __init__(self, model: Any) -> None:
        self.model = model.float().eval()
        self.bands: int = model.config.num_mel_bins
        self.multilingual: bool = model.config.vocab_size >= 51865

    @classmethod
    def load(cls, folder: Path) -> "Reference":
        return cls(transformers.WhisperForConditionalGeneration.from_pretrained(folder, dtype=torch.float32))

    def tokenizer(self, language: str = "en") -> Any:
        languages = 100 if self.model.config.vocab_size == 51866 else 99
        return whisper.tokenizer.get_tokenizer(self.multilingual, num_languages=languages, language=language)

    def start_ids(self, language: str = "en") -> list[int]:
        return list(self.tokenizer(language).sot_sequence_including_notimestamps)

    @torch.inference_mode()
    def logits(self, audio: Floats, ids: Sequence[int]) -> Floats:
        """Transformers' logits, as [ids, vocabulary]."""
        logits: Floats = self.model(self._features(audio), decoder_input_ids=torch.tensor([ids])).logits[0].numpy()
        return logits

    @torch.inference_mode()
    def greedy_tokens(self, audio: Floats, language: str) -> list[int]:
        """What transformers generates without timestamps, under openai-whisper's lists of suppressed tokens."""
        tokenizer = self.tokenizer(language)
        markers = [tokenizer.transcribe, tokenizer.translate, tokenizer.sot, tokenizer.sot_prev, tokenizer.sot_lm]
        start = self.start_ids(language)
        # Whisper's own override of generate() would add its rules for windows and prompts.
        output = transformers.GenerationMixin.generate(
            self.model,
            self._features(audio),
            decoder_input_ids=torch.tensor([start]),
            attention_mask=torch.ones(1, whisper.audio.N_FRAMES, dtype=torch.long),
            do_sample=False,
            num_beams=1,
            max_length=len(start) + MOST_SAMPLED_TOKENS,
            suppress_tokens=[*tokenizer.non_speech_tokens, *markers, tokenizer.no_speech],
            begin_suppress_tokens=[*tokenizer.encode(" "), tokenizer.eot],
        )
        return [token for token in output[0][len(start) :].tolist() if token != tokenizer.eot]

    def detect_language(self, audio: Floats) -> str:
        """openai-whisper's choice, made on the window that is decoded."""
        _, probabilities = self.openai.detect_language(self._features(audio)[0])
        return str(max(probabilities, key=probabilities.get))

    def transcribe(self, audio: Floats, language: str, **options: Any) -> Transcript:
        """openai-whisper's transcribe() at temperature 0, with the words also gathered at the top level."""
        result: Transcript = self.openai.transcribe(audio, language=language, temperature=0.0, fp16=False, **options)
        result["words"] = [word for segment in result["segments"] for word in segment.get("words", [])]
        return result

    @cached_property
    def openai(self) -> Any:
        config = self.model.config
        if not config.tie_word_embeddings:
            raise ValueError("openai-whisper cannot hold a model whose output head is not its token embedding")
        dimensions = whisper.ModelDimensions(
            n_mels=config.num_mel_bins,
            n_audio_ctx=config.max_source_positions,
            n_audio_state=config.d_model,
            n_audio_head=config.encoder_attention_heads,
            n_audio_layer=config.encoder_layers,
            n_vocab=config.vocab_size,
            n_text_ctx=config.max_target_positions,
            n_text_state=config.d_model,
            n_text_head=config.decoder_attention_heads,
            n_text_layer=config.decoder_layers,
        )
        model = whisper.Whisper(dimensions).eval()
        weights = {openai_name(name): tensor for name, tensor in self.model.model.state_dict().items()}
        model.load_state_dict(weights, assign=True)

        # Without a list that fits, its default stands: the upper half of the decoder.
        heads = getattr(self.model.generation_config, "alignment_heads", None)
        mask = torch.zeros(config.decoder_layers, config.decoder_attention_heads, dtype=torch.bool)
        if heads and all(layer < mask.shape[0] and head < mask.shape[1] for layer, head in heads):
            for layer, head in heads:
                mask[layer, head] = True
            model.alignment_heads = mask.to_sparse()
        return model

    def _features(self, audio: Floats) -> torch.Tensor:
        return torch.from_numpy(mel_window(audio, self.bands).T)[None]
