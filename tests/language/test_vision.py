"""Gemma 3 and SmolVLM against transformers."""

import json
import os
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import served
from support.pictures import ASTRONAUT, CAT, COFFEE, ROCKET, image_part
from support.seeded_language import write_gguf
from support.seeded_vision import TEMPLATE, WINDOW, save_seeded_gemma, write_mmproj

LONG = "Licensed under the terms and conditions of this Work. " * 12
PROMPTS = {
    "no image": ["Who is there?"],
    "one": [CAT, "Who is there?"],
    "two adjacent": ["Compare:", CAT, ROCKET, "Which is it?"],
    "longer than the window": [LONG, COFFEE, LONG, CAT, LONG],
}


@pytest.fixture(scope="module")
def gemma(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gemma")
    model, processor = save_seeded_gemma(folder)
    return SimpleNamespace(folder=folder, model=model, processor=processor, crops="do_pan_and_scan")


@pytest.fixture(scope="module")
def smol(smolvlm):
    model = transformers.AutoModelForImageTextToText.from_pretrained(smolvlm, dtype=torch.float32)
    processor = transformers.AutoProcessor.from_pretrained(smolvlm, backend="pil")
    return SimpleNamespace(folder=smolvlm, model=model, processor=processor, crops="do_image_splitting")


def inputs_of(reference, parts, **settings):
    content = [{"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in parts]
    text = reference.processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
    images = [Image.open(part) for part in parts if not isinstance(part, str)]
    return reference.processor(
        text=text, images=images or None, add_special_tokens=False, return_tensors="pt", **settings
    )


@torch.no_grad()
def logits_error(probe, reference, parts, settings=None, **options):
    inputs = inputs_of(reference, parts, **settings or {})
    ids, logits = probe.see(reference.folder, parts, **options)
    assert ids == inputs["input_ids"][0].tolist()
    return np.abs(logits - reference.model(**inputs).logits[0].numpy()).max()


def ask(server, parts, **fields):
    content = [
        {"type": "text", "text": part} if isinstance(part, str) else image_part(part.read_bytes()) for part in parts
    ]
    return server.post(
        "/v1/chat/completions", messages=[{"role": "user", "content": content}], temperature=0, **fields
    ).json


@pytest.mark.parametrize("name", PROMPTS)
def test_gemmas_logits(probe, gemma, name):
    assert logits_error(probe, gemma, PROMPTS[name]) < 2e-3
    if name != "no image":
        assert logits_error(probe, gemma, PROMPTS[name], causal=True) > 0.05
    assert len(inputs_of(gemma, [LONG])["input_ids"][0]) > WINDOW


def test_a_gguf_sees_through_the_mmproj_beside_it(probe, hearth, hearth_binary, tmp_path):
    model, processor = save_seeded_gemma(tmp_path / "safetensors")
    (folder := tmp_path / "models").mkdir()
    text = model.model.language_model
    path = write_gguf(text, processor.tokenizer.backend_tokenizer, None, "F16", folder / "gemma-F16.gguf", TEMPLATE)
    projector = write_mmproj(model, folder / "mmproj-F32.gguf")
    (folder / "mmproj-F16.gguf").write_bytes(b"GGUF of another model, and damaged")
    ids, logits = probe.see(path, PROMPTS["two adjacent"])
    inputs = inputs_of(SimpleNamespace(processor=processor), PROMPTS["two adjacent"])
    # The seeded tokenizer's merges are not those that its scores in a GGUF file give, so the ids are Hearth's.
    is_image = torch.tensor([ids]) == model.config.image_token_id
    with torch.no_grad():
        expected = model(torch.tensor([ids]), inputs["pixel_values"], token_type_ids=is_image.long()).logits[0].numpy()
    assert is_image.sum() == 72 and np.abs(logits - expected).max() < 2e-3

    assert "vision tower" in hearth("chat", "-m", projector, "Hi").stderr
    with served.serve(hearth_binary, ["--model-dir", folder, "-m", path, "--no-wyoming"]) as server:
        listed = {each["id"]: each["labels"] for each in server.get("/v1/models").json["data"]}
    assert "vision" in listed[path.name] and not any("mmproj" in name for name in listed)


def test_gemmas_pan_and_scan(probe, gemma):
    parts = [COFFEE, "and", ASTRONAUT]
    assert len(inputs_of(gemma, parts, do_pan_and_scan=True)["pixel_values"]) == 4
    assert logits_error(probe, gemma, parts, {"do_pan_and_scan": True}, detail="high") < 2e-3


def test_gemma_in_int8_is_near(probe, gemma):
    exact, rounded = (probe.see(gemma.folder, PROMPTS["two adjacent"], each)[1] for each in ("f32", "int8"))
    assert np.linalg.norm(rounded - exact) < 0.1 * np.linalg.norm(exact)


def test_gemma_through_the_server_with_prefixes_reused(hearth_binary, gemma):
    prompts = [[CAT, ROCKET, "Who?"], [CAT, ROCKET, "Why not?"], [CAT, COFFEE, "Who?"], [ROCKET, CAT, "Who?"]]
    with served.serve(hearth_binary, ["-m", gemma.folder, "--precision", "f32", "--no-wyoming"]) as server:
        replies = [ask(server, parts, max_tokens=1, logprobs=True, top_logprobs=5) for parts in prompts]
    for parts, reply in zip(prompts, replies, strict=True):
        expected = gemma.model(**inputs_of(gemma, parts)).logits[0, -1].log_softmax(-1).topk(5).values.tolist()
        found = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
        assert [each["logprob"] for each in found] == pytest.approx(expected, abs=2e-3)
    ends = inputs_of(gemma, prompts[0])["token_type_ids"][0].diff().eq(-1).nonzero().add(1).flatten().tolist()
    assert [reply["usage"]["prompt_tokens_details"]["cached_tokens"] for reply in replies] == [0, ends[1], ends[0], 0]


@pytest.mark.parametrize("size", [(640, 427), (300, 1111), (2500, 1900), (37, 41), (4, 900), (513, 128)])
@pytest.mark.parametrize("family", ["gemma", "smol"])
def test_preprocessing(probe, request, tmp_path, family, size):
    reference, path = request.getfixturevalue(family), tmp_path / "picture.jpg"
    Image.open(ASTRONAUT).resize(size).save(path)
    for detail in ("low", "high"):
        values = inputs_of(reference, [path], **{reference.crops: detail == "high"})["pixel_values"]
        expected = (values.movedim(-3, -1).flatten().numpy() * 127.5 + 127.5).round()
        # Pillow scales a very thin image's height first, and so rounds differently.
        allowed = 2 if size[1] > 100 * size[0] else 0
        assert np.abs(probe.views(reference.folder, path, detail) - expected).max() <= allowed


def test_smolvlms_logits_with_crops(probe, smol, tmp_path):
    # Two crops, where the model's own setting makes at least four.
    folder = shutil.copytree(smol.folder, tmp_path / "model", copy_function=os.symlink)
    settings = json.loads((folder / "preprocessor_config.json").read_text()) | {"size": {"longest_edge": 1024}}
    (folder / "preprocessor_config.json").unlink()
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    Image.open(COFFEE).resize((1024, 512)).save(tmp_path / "wide.png")
    reference = SimpleNamespace(**vars(smol) | {"folder": folder})
    assert logits_error(probe, reference, [tmp_path / "wide.png", "What is it?"], {"size": settings["size"]}) < 2e-3


def test_smolvlm_gives_transformers_answers(hearth_binary, smol):
    flags = ["-m", smol.folder, "--precision", "f32", "--image-detail", "low", "--no-wyoming"]
    with served.serve(hearth_binary, flags) as server:
        for path, subject in [(CAT, "cat"), (COFFEE, "cup"), (ROCKET, "rocket")]:
            parts = [path, "Describe this picture in one sentence."]
            inputs = inputs_of(smol, parts, do_image_splitting=False)
            ids = smol.model.generate(**inputs, do_sample=False, max_new_tokens=20)[0, inputs["input_ids"].shape[1] :]
            answer = ask(server, parts, max_tokens=20)["choices"][0]["message"]["content"]
            assert answer.strip() == smol.processor.decode(ids, skip_special_tokens=True).strip()
            assert subject in answer.lower()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mm_tokens_per_image": 25}, "pooling"),
        ({"boi_token_index": 500}, "boi token"),
        ({"vision_config": {}}, "pooling"),
    ],
)
def test_a_tower_that_cannot_be_honoured(hearth, gemma, tmp_path, change, cause):
    config = shutil.copytree(gemma.folder, tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    result = hearth("chat", "-m", config.parent, "Hi")
    assert result.returncode == 1 and cause in result.stderr
