"""Small Parakeet checkpoints with seeded random weights, laid out as on the hub."""

import itertools
import json
import string

import tokenizers
import torch
import transformers

PLAIN = {"attention_bias": False, "convolution_bias": False, "scale_input": False}
# The head, and the encoder's settings. Biases and scale_input are on by default.
VARIANTS = {
    "tdt": ("tdt", {"hidden_size": 256, "num_attention_heads": 2, "num_mel_bins": 128, **PLAIN}),
    "tdt-biased": ("tdt", {"hidden_size": 128, "num_attention_heads": 2}),
    "ctc": ("ctc", {"hidden_size": 256, "num_attention_heads": 2}),
    # No size here is a multiple of 64.
    "ctc-narrow": (
        "ctc",
        {"hidden_size": 96, "num_attention_heads": 3, "intermediate_size": 160, "subsampling_conv_channels": 24}
        | {"conv_kernel_size": 5, **PLAIN},
    ),
}

LETTERS = string.ascii_lowercase + "ABCéабвгдежзαβγδ"
PIECES = ["<unk>", "<|en|>", "▁", *".,?7", *map("".join, itertools.product(["", "▁"], LETTERS))]
BLANK = len(PIECES)


def randomize(model):
    """transformers starts with zero biases, flat attention and an idle BatchNorm, which would hide many a mistake."""
    generator = torch.Generator().manual_seed(1)
    for name, tensor in model.state_dict().items():
        noise = torch.randn(tensor.shape, generator=generator)
        if name.endswith("num_batches_tracked"):
            tensor.fill_(1000)
        elif name.endswith("running_var"):
            tensor.copy_(0.5 * (0.5 * noise).exp())
        elif name.endswith(("running_mean", "bias_u", "bias_v")):
            tensor.copy_(0.4 * noise)
        elif tensor.ndim == 1:
            tensor.copy_(0.1 * noise + (1 if name.endswith(".weight") else 0))
        elif name.endswith("embedding.weight"):
            tensor.copy_(noise)
        else:
            # Without these gains the audio and the predictor would hardly move the logits.
            gain = 2 if "subsampling.layers" in name or name.startswith("decoder.") else 1
            tensor.copy_(gain * noise / tensor[0].numel() ** 0.5)


@torch.no_grad()
def balance_head(model, head):
    """Centres each logit on noise, so that many tokens occur, and then makes about half of the steps blank."""
    generator = torch.Generator().manual_seed(2)
    features = torch.randn(1, 400, model.config.encoder_config.num_mel_bins, generator=generator)
    is_tdt = model.config.model_type == "parakeet_tdt"
    if is_tdt:
        predictions = model.decoder(torch.randint(BLANK, (1, 50), generator=generator))
        logits = model.joint(predictions, model.get_audio_features(features).pooler_output)
    else:
        logits = model(features).logits
    scale = 3 / logits[0].std(dim=0).mean()
    head.weight *= scale
    head.bias.copy_(scale * (head.bias - logits[0].mean(dim=0)))
    head.bias[BLANK] += 6


def seeded_model(variant):
    head, settings = VARIANTS[variant]
    encoder = {"num_hidden_layers": 2, "intermediate_size": 256, "subsampling_conv_channels": 64} | settings
    if head == "ctc":
        config = transformers.ParakeetCTCConfig(encoder_config=encoder, vocab_size=BLANK + 1, pad_token_id=BLANK)
        model = transformers.ParakeetForCTC(config)
    else:
        config = transformers.ParakeetTDTConfig(
            encoder_config=encoder, vocab_size=BLANK + 1, blank_token_id=BLANK, pad_token_id=0, decoder_hidden_size=64
        )
        model = transformers.ParakeetForTDT(config)
        model.generation_config.decoder_start_token_id = BLANK
        model.generation_config.suppress_tokens = [BLANK + 1 + index for index in range(len(config.durations))]
    randomize(model.eval())
    balance_head(model, model.ctc_head if head == "ctc" else model.joint.head)
    return model


def save_folder(model, folder):
    model.save_pretrained(folder)
    vocabulary = {piece: index for index, piece in enumerate(PIECES)}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, [], unk_token="<unk>"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    tokenizer.decoder = tokenizers.decoders.Metaspace()
    tokenizer.add_special_tokens(["<unk>", "<blank>"])
    tokenizer.save(str(folder / "tokenizer.json"))

    extractor = {"feature_extractor_type": "ParakeetFeatureExtractor", "n_fft": 512, "preemphasis": 0.97}
    extractor["feature_size"] = model.config.encoder_config.num_mel_bins
    if model.config.model_type == "parakeet_tdt":
        (folder / "processor_config.json").write_text(json.dumps({"feature_extractor": extractor}))
    else:
        (folder / "preprocessor_config.json").write_text(json.dumps(extractor))
    return folder
