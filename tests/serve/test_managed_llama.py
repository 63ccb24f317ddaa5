"""Models that Hearth's engine lacks, and GPUs, with a real llama-server as the child."""

import json
import os
import platform
import signal
from pathlib import Path

import numpy as np
import ollama
import openai
import pytest
import torch

from served import serve, wait_for
from support.archives import tar_of
from support.scripted_model import FUNCTIONS, scripted_model
from support.seeded_language import seeded_model, trained_tokenizer, write_gguf

LLAMA_SERVER = Path(__file__).parents[2] / ".env/build/bin/llama-server"
OWN_BINARY = ["--backend-binary", f"llamacpp:cpu={LLAMA_SERVER}"]
QUESTION = [{"role": "user", "content": "Hello"}]
# llama-server learns the form of a call from the template.
TEMPLATE = (
    "{% if tools %}<s>system\n{% for tool in tools %}{{ tool | tojson }}\n{% endfor %}</s>{% endif %}"
    "{% for m in messages %}<s>{{ m.role }}\n{% if m.role == 'assistant' %}<go>{% endif %}{{ m.content or '' }}"
    "{% for call in m.tool_calls or [] %}<tool_call>\n"
    '{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}\n</tool_call>'
    "{% endfor %}</s>{% endfor %}{% if add_generation_prompt %}<s>assistant\n<go>{% endif %}"
)
CALL = ['<tool_call>\n{"name": "HassTurnOff", "arguments": ', '{"area": "Kitchen"}}', "\n</tool_call>"]


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    """The child would else find the software device of the other tests."""
    monkeypatch.setenv("VK_DRIVER_FILES", "/nonexistent.json")
    monkeypatch.delenv("GGML_VK_VISIBLE_DEVICES", raising=False)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """SmolLM3 is an architecture that Hearth lacks."""
    folder = tmp_path_factory.mktemp("gguf")
    for name, pieces in {"other": ["Good ", "evening, ", "kitchen."], "calls": CALL}.items():
        write_gguf(*scripted_model(pieces, "smollm3"), "qwen2", "F16", folder / f"{name}.gguf", TEMPLATE)
    write_gguf(*scripted_model(["Good ", "night."]), "qwen2", "F16", folder / "own.gguf", TEMPLATE)
    return folder


@pytest.fixture(scope="module")
def relaying(hearth_binary, private_settings, models):
    with serve(hearth_binary, ["--model-dir", models, "--no-wyoming", *OWN_BINARY], private_settings) as running:
        yield running


def client_of(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0)


def said(server, model):
    return server.post("/v1/chat/completions", model=model, messages=QUESTION).json["choices"][0]["message"]["content"]


def loaded(server, model):
    return next(each for each in server.get("/api/v1/health").json["all_models_loaded"] if each["model_name"] == model)


def test_every_protocol_reaches_it_and_the_engine_is_named(relaying):
    engines = {each["id"]: each.get("engine") for each in relaying.get("/v1/models").json["data"]}
    assert (engines["other.gguf"], engines["own.gguf"]) == ("llama-server", "hearth")
    client, text = client_of(relaying), "Good evening, kitchen."
    whole = client.chat.completions.create(model="other.gguf", messages=QUESTION, logprobs=True, top_logprobs=2)
    assert whole.choices[0].message.content == text and whole.usage.completion_tokens == 4
    assert [(each.token, len(each.top_logprobs)) for each in whole.choices[0].logprobs.content[:1]] == [("Good ", 2)]
    assert client.responses.create(model="other.gguf", input="Hello").output_text == text
    cut = client.completions.create(model="other.gguf", prompt="<go>", max_tokens=2).choices[0]
    assert (cut.text, cut.finish_reason) == ("Good evening, ", "length")
    lines = list(ollama.Client(relaying.url).chat("other.gguf", QUESTION, stream=True))
    assert len(lines) > 2 and "".join(line.message.content for line in lines) == text
    relaying.await_log("other.gguf runs in llama-server: .* its architecture is 'smollm3'")
    assert loaded(relaying, "other.gguf")["engine"] == "llama-server"


def test_a_call_and_its_result(relaying):
    client, tools = client_of(relaying), [{"type": "function", "function": function} for function in FUNCTIONS]
    first = client.chat.completions.create(model="calls.gguf", messages=QUESTION, tools=tools)
    [call] = first.choices[0].message.tool_calls
    assert (call.function.name, json.loads(call.function.arguments)) == ("HassTurnOff", {"area": "Kitchen"})
    assert first.choices[0].finish_reason == "tool_calls"
    history = [*QUESTION, first.choices[0].message, {"role": "tool", "tool_call_id": call.id, "content": "done " * 50}]
    again = client.chat.completions.create(model="calls.gguf", messages=history, tools=tools)
    assert again.usage.prompt_tokens > first.usage.prompt_tokens + 50


def test_its_refusals_keep_their_kind(relaying):
    long = relaying.post("/v1/completions", model="other.gguf", prompt="one two " * 2000)
    assert (long.status, long.json["error"]["code"]) == (400, "context_length_exceeded")
    assert "'echo'" in relaying.post("/v1/completions", model="other.gguf", prompt="a", echo=True).text


def test_a_child_that_dies_is_started_again(relaying):
    assert said(relaying, "other.gguf")
    first = loaded(relaying, "other.gguf")["pid"]
    os.kill(first, signal.SIGKILL)
    relaying.await_log("llama-server was killed by signal 9")
    assert said(relaying, "other.gguf") == "Good evening, kitchen."
    second = loaded(relaying, "other.gguf")["pid"]
    assert second not in (first, relaying.process.pid)
    relaying.post("/api/v1/unload", model_name="other.gguf")
    wait_for(lambda: not Path(f"/proc/{second}").exists())


def test_a_load_chooses_the_engine(relaying):
    for backend, engine in (("llamacpp:cpu", "llama-server"), ("cpu", "hearth")):
        assert relaying.post("/api/v1/load", model_name="own.gguf", llamacpp_backend=backend).status == 200
        assert said(relaying, "own.gguf") == "Good night." and loaded(relaying, "own.gguf")["engine"] == engine
    refused = relaying.post("/api/v1/load", model_name="own.gguf", llamacpp_backend="cuda")
    assert refused.status == 400 and "--backend-binary llamacpp:cuda=PATH" in refused.text


def test_embeddings_are_those_of_transformers(relaying, models):
    model, tokenizer = seeded_model("qwen3", head_dim=64), trained_tokenizer("qwen")
    write_gguf(model, tokenizer, "qwen2", "F16", models / "vectors.gguf", pools=True)
    texts = ["the terms and conditions", "of this Work"]
    with torch.no_grad():
        last = [model.model(torch.tensor([tokenizer.encode(text).ids])).last_hidden_state[0, -1] for text in texts]
    expected = torch.nn.functional.normalize(torch.stack(last)).numpy()
    found = [each.embedding for each in client_of(relaying).embeddings.create(model="vectors.gguf", input=texts).data]
    assert np.abs(found - expected).max() < 5e-3
    client = ollama.Client(relaying.url)
    assert np.abs(client.embed("vectors.gguf", texts).embeddings - expected).max() < 5e-3
    assert np.abs(client.embeddings("vectors.gguf", texts[1]).embedding - expected[1]).max() < 5e-3
    assert client.show("vectors.gguf").capabilities == ["embedding"]
    assert (
        "only makes embeddings" in relaying.post("/v1/chat/completions", model="vectors.gguf", messages=QUESTION).text
    )
    assert "not the GGUF file of an embedding" in relaying.post("/v1/embeddings", model="own.gguf", input="a").text
    assert relaying.post("/v1/embeddings", model="vectors.gguf", input="one two " * 2000).status == 400


def test_a_gpu_that_the_child_does_not_find_is_never_passed_over(start, models):
    flags = ["--model-dir", models, "--backend-binary", f"llamacpp:vulkan={LLAMA_SERVER}"]
    refused = start(*flags).post("/api/v1/load", model_name="own.gguf", llamacpp_backend="vulkan")
    assert refused.status == 422 and "no GPU is found" in refused.text
    implied = start(*flags, "--backend-binary", f"vulkan={LLAMA_SERVER}", "--device", "whispercpp:vulkan")
    assert said(implied, "own.gguf") == "Good night."
    implied.await_log("own.gguf will run on cpu, since llamacpp:vulkan cannot be used")


def test_a_published_build_is_installed_and_counts_in_the_budget(hub, start, models, tmp_path):
    gpu = 'case $1 in --list-devices) echo "Vulkan0: A GPU (8192 MiB, 8000 MiB free)"; exit;; esac'
    wrapper = f'#!/bin/sh\n{gpu}\nexec {LLAMA_SERVER} "$@"\n'
    hub.repositories["example/builds"] = {"llama.tar.gz": tar_of({"bin/llama-server": wrapper.encode()})}
    asset = {"platform": f"linux-{platform.machine()}", "name": "llama.tar.gz"}
    backends = {"llamacpp:vulkan": {"repository": "example/builds", "assets": [asset]}}
    (tmp_path / "backends.json").write_text(json.dumps({"api": hub.url, "backends": backends}))
    flags = ["--model-dir", models, "--backends-file", tmp_path / "backends.json", "--llamacpp-backend", "vulkan"]
    server = start(*flags, env={"HEARTH_CACHE": tmp_path / "cache"})
    assert server.get("/api/v1/system-info").json["recipes"]["llamacpp"]["backends"]["vulkan"]["state"] == "installable"
    assert said(server, "own.gguf") == "Good night." and loaded(server, "own.gguf")["device"] == "gpu"
    small = start(*flags, "--memory-budget", "100", env={"HEARTH_CACHE": tmp_path / "cache"})
    assert small.post("/api/v1/load", model_name="own.gguf").json["error"]["code"] == "model_too_large"
