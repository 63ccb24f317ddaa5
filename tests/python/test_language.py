import json

import pytest

from hearth import BadImage, LanguageModel, Message, OptionError, PromptTooLong, Tool, ToolCall
from support.pictures import CAT
from support.scripted_model import CALLED, FUNCTIONS, TWO_CALLS, save_scripted_model


@pytest.fixture(scope="module")
def model():
    return LanguageModel("smollm2-135m", context_length=512)


def test_a_reply_is_streamed_and_is_the_programs(model, hearth):
    question, pieces = "What is the capital of France?", []
    reply = model.chat(question, temperature=0, max_tokens=12, on_text=pieces.append)
    expected = hearth("chat", "-m", "smollm2-135m", "--temperature", 0, "-n", 12, question).stdout
    assert "".join(pieces) == reply.message.content == expected.removesuffix("\n") and "Paris" in expected
    conversation = [{"role": "user", "content": question}, reply.message, Message("user", "And of Italy?")]
    assert "Rome" in model.chat(conversation, temperature=0, max_tokens=12).message.content


def test_a_schema_holds(model):
    schema = {"type": "object", "properties": {"on": {"type": "boolean"}}, "required": ["on"]}
    assert list(json.loads(model.chat("Is the lamp on?", json_schema=schema, seed=1).message.content)) == ["on"]


def test_calls_come_as_objects_and_go_back_in(tmp_path):
    model = LanguageModel(save_scripted_model(TWO_CALLS, tmp_path))
    tools = [Tool(**function) for function in FUNCTIONS]
    first = model.chat("Lights off", tools=tools, temperature=0)
    assert first.message.tool_calls == [ToolCall(*call) for call in CALLED] and first.finish_reason == "tool_calls"
    second = model.chat([Message("user", "Lights off"), first.message, Message("tool", "done")], tools=tools)
    assert second.prompt_tokens > first.prompt_tokens + 20


def test_it_sees():
    model = LanguageModel("smolvlm-256m")
    with pytest.raises(BadImage):
        model.chat([Message("user", "What is this?", [b"no picture"])])
    reply = model.chat([Message("user", "What animal is this?", [CAT.read_bytes()])], temperature=0, max_tokens=12)
    assert "cat" in reply.message.content.lower()


def test_bad_requests_raise_their_own_kind(model):
    with pytest.raises(PromptTooLong):
        model.chat("word " * 600)
    with pytest.raises(OptionError, match="contents"):
        model.chat([{"role": "user", "contents": "Hi"}])
    with pytest.raises(OptionError, match="no option 'max_new_tokens'"):
        model.chat("Hi", max_new_tokens=1)
