"""Ollama's routes, through the ollama package and as Home Assistant calls them."""

import json

import ollama
import pytest

from support.seeded_language import save_folder, seeded_model, trained_tokenizer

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
