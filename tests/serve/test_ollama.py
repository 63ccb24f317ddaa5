"""Ollama's routes, through the ollama package, Ollama's own program, and as Home Assistant calls them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import ollama
import pytest

from served import wait_for
from support.scripted_model import CALLED, FUNCTIONS
from support.seeded_language import save_folder, seeded_model, trained_tokenizer, write_gguf

MODEL = "smollm2-135m"
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
GREEDY = {"temperature": 0, "num_predict": 60, "num_ctx": 8192.0}


@pytest.fixture
def client(chat_server):
    return ollama.Client(chat_server.url)


def test_only_language_models_are_listed(client):
    names = [model.model for model in client.list().models]
    assert names[0] == MODEL and "Whisper-Tiny" not in names
    assert [model.model for model in client.ps().models] == [MODEL]
    assert "tools" in client.show(MODEL).capabilities


def test_a_streamed_chat(client):
    tool = {"type": "function", "function": {"name": "time", "parameters": {"type": "object", "properties": {}}}}
    assert list(client.chat(MODEL, QUESTION, tools=[tool], stream=True, keep_alive="-1s", options=GREEDY))[-1].done
    lines = list(client.chat("smollm2:135m", QUESTION, stream=True, think=False, options=GREEDY))
    assert all(line.message.role == "assistant" for line in lines)
    assert [line.done for line in lines] == [False] * (len(lines) - 1) + [True]
    text = "".join(line.message.content for line in lines)
    assert "Paris" in text and text == client.chat(MODEL, QUESTION, options=GREEDY).message.content
    assert lines[-1].done_reason == "stop" and lines[-1].eval_count > 2


def test_a_history_with_a_call_and_its_result(client):
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "time", "arguments": {"zone": "UTC"}}}]}
    longer = client.chat(MODEL, [*QUESTION, call, {"role": "tool", "content": '{"hour": 7}'}], options=GREEDY)
    assert longer.prompt_eval_count > client.chat(MODEL, QUESTION, options=GREEDY).prompt_eval_count + 30


def test_a_format(client):
    schema = {"type": "object", "properties": {"city": {"enum": ["Rome", "Paris"]}}, "required": ["city"]}
    assert json.loads(client.chat(MODEL, QUESTION, format=schema, options=GREEDY).message.content)["city"] in (
        "Rome",
        "Paris",
    )


def test_generate(client):
    assert "Paris" in client.generate(MODEL, QUESTION[0]["content"], options=GREEDY).response
    assert client.generate(MODEL, "The capital of France is", raw=True, options=GREEDY).response.startswith(" Paris")
    assert client.generate(MODEL).done_reason == "load"


def test_an_error_is_plain_text(client):
    with pytest.raises(ollama.ResponseError, match="'abacus' is unknown") as caught:
        list(client.chat("abacus", QUESTION, stream=True))
    assert caught.value.status_code == 404


def test_a_model_is_pulled_and_then_answers(hub, start, tmp_path):
    folder = save_folder(seeded_model("qwen3"), trained_tokenizer("qwen"), tmp_path / "model")
    hub.repositories["example/chatty"] = {path.name: path.read_bytes() for path in folder.iterdir()}
    client = ollama.Client(start().url)
    assert [line.status for line in client.pull("example/chatty:latest", stream=True)][-2:] == [
        "pulling example/chatty/model.safetensors",
        "success",
    ]
    assert client.pull("example/chatty").status == "success"
    assert [model.model for model in client.list().models] == ["example/chatty"]
    assert client.chat("example/chatty", QUESTION, options={"num_predict": 3, "temperature": 0}).eval_count == 3


@pytest.mark.parametrize("stream", [False, True])
def test_calls_are_numbered_and_keep_every_argument(calling_server, stream):
    broken = {"name": "broken", "parameters": {"properties": [], "required": None, "minProperties": "two"}}
    tools = [{"type": "function", "function": function} for function in [broken, *FUNCTIONS]]
    reply = calling_server.post("/api/chat", model="calls", messages=QUESTION, tools=tools, stream=stream)
    messages = [json.loads(line)["message"] for line in reply.text.splitlines()]
    calls = [call["function"] for message in messages for call in message.get("tool_calls", [])]
    assert [(call["index"], (call["name"], call["arguments"])) for call in calls] == list(enumerate(CALLED))
    assert not "".join(message["content"] for message in messages)
    assert calling_server.log.count("in the tool broken, 'minProperties'") == 1


def test_a_call_that_the_limit_cuts_leaves_no_markup(calling_server):
    tools = [{"type": "function", "function": function} for function in FUNCTIONS]
    reply = ollama.Client(calling_server.url).chat("calls", QUESTION, tools=tools, options={"num_predict": 4})
    assert (reply.done_reason, reply.message.content, reply.message.tool_calls) == ("length", "", None)


def test_log_probabilities(client):
    whole = client.chat(MODEL, QUESTION, options=GREEDY, logprobs=True, top_logprobs=2)
    assert "".join(each.token for each in whole.logprobs) == whole.message.content
    assert all(each.top_logprobs[0].logprob == each.logprob < 0 for each in whole.logprobs)
    lines = client.chat(MODEL, QUESTION, options=GREEDY, logprobs=True, stream=True)
    assert "".join(each.token for line in lines for each in line.logprobs or []) == whole.message.content


@pytest.fixture
def long_model(tmp_path):
    """Its weights are small, and the KV cache of its usual 32,768 tokens takes 19 MB."""
    model = seeded_model("qwen3", head_dim=64, max_position_embeddings=40960)
    (tmp_path / "models").mkdir()
    return save_folder(model, trained_tokenizer("qwen"), tmp_path / "models/long")


def context_after(client, **options):
    client.chat("long", QUESTION, options={"num_predict": 1} | options)
    return client.ps().models[0].context_length


def test_the_context_shrinks_to_fit_the_budget_and_num_ctx_counts(start, long_model):
    server = start("--model-dir", long_model.parent, "--memory-budget", "12")
    client = ollama.Client(server.url)
    assert context_after(client, num_ctx=2048) == context_after(client, num_ctx=1024) == context_after(client) == 2048
    assert context_after(client, num_ctx=8192) == 8192
    largest = context_after(client, num_ctx=100_000)
    assert 8192 < largest < 32768 and context_after(client, num_ctx=100_000) == largest
    assert server.log.count("loaded long") == 3 and f"context of 100000 tokens, and long has {largest}" in server.log
    assert client.generate("long", keep_alive=0).done_reason == "unload"
    assert context_after(client) == largest
    assert f"long gets a context of {largest} tokens and not 32768" in server.log


def test_num_ctx_raises_the_usual_context_but_not_the_servers_own(start, long_model):
    client = ollama.Client(start("-m", long_model).url)
    assert [context_after(client, num_ctx=size) for size in (2048, 40000)] == [32768, 40000]
    assert context_after(ollama.Client(start("-m", long_model, "--context-length", "512").url), num_ctx=8192) == 512


def test_keep_alive(start, long_model):
    (long_model.parent / "brief").symlink_to(long_model)
    server = start("--model-dir", long_model.parent, "--idle-unload", "1")
    client = ollama.Client(server.url)
    client.generate("long", keep_alive="1h30m")
    client.generate("brief")
    wait_for(lambda: server.loaded_models() == ["long"])
    assert client.chat("long", QUESTION, options={"num_predict": 2}, keep_alive="0s").done
    assert not client.ps().models
    assert "keep_alive" in server.post("/api/generate", model="long", keep_alive="soon").json["error"]


def test_ollamas_own_program(hub, start, tmp_path):
    file = write_gguf(seeded_model("llama"), trained_tokenizer("llama3"), "llama-bpe", "Q4_0", tmp_path / "chat.gguf")
    hub.repositories["example/chat-GGUF"] = {"chat-Q4_0.gguf": file.read_bytes()}
    server, name = start(), "hf.co/example/chat-GGUF:Q4_0"

    def run(*arguments):
        env = os.environ | {"OLLAMA_HOST": server.url, "HOME": str(tmp_path)}
        program = Path(sys.executable).with_name("ollama")
        done = subprocess.run([program, *arguments], env=env, input="", capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("pull", name)
    assert "example/chat-GGUF:" in run("list")
    assert {"llama", "Q4_0", "tools"} <= set(run("show", name).split())
    assert run("run", name, "Hello").strip()
    assert "100% CPU" in run("ps")
    run("stop", name)
    assert server.loaded_models() == []
    run("rm", name)
    assert "example" not in run("list") and server.log.count("loaded example") == 1
