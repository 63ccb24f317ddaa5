"""Chat and text completions, through the openai package."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import openai
import pytest

from served import wait_for

MODEL = "smollm2-135m"
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
DOCUMENT = (Path(__file__).parents[2] / "LICENSE").read_text()
LEVEL = {"type": "integer", "minimum": 0, "maximum": 100}
DIM = {
    "type": "object",
    "properties": {"room": {"enum": ["Küche", "hall"]}, "level": LEVEL},
    "required": ["room", "level"],
}
TOOLS = [
    {"type": "function", "function": {"name": "dim", "parameters": DIM}},
    {"type": "function", "function": {"name": "time"}},
]


@pytest.fixture
def client(chat_server):
    return openai.OpenAI(base_url=f"{chat_server.url}/v1", api_key="none", max_retries=0)


@pytest.fixture
def chat(client):
    def create(messages=QUESTION, **fields):
        return client.chat.completions.create(
            model=MODEL, messages=messages, **{"temperature": 0, "max_tokens": 40} | fields
        )

    return create


def test_a_reply_whole_and_streamed(chat):
    whole = chat(max_tokens=300)
    assert "Paris" in whole.choices[0].message.content and whole.choices[0].finish_reason == "stop"
    assert whole.timings["prompt_ms"] > 0 and whole.timings["attention_density"] == 1
    *pieces, ending, totals = chat(max_tokens=300, stream=True, stream_options={"include_usage": True})
    assert pieces[0].choices[0].delta.role == "assistant" and ending.choices[0].finish_reason == "stop"
    assert "".join(piece.choices[0].delta.content for piece in pieces) == whole.choices[0].message.content
    assert totals.choices == [] and totals.usage.total_tokens == whole.usage.total_tokens


def test_stop_strings_and_the_token_limit(chat):
    text = chat().choices[0].message.content
    assert chat(stop="ris").choices[0].message.content == text[: text.index("ris")]
    cut = chat(max_tokens=2)
    assert (cut.choices[0].finish_reason, cut.usage.completion_tokens) == ("length", 2)


def test_a_seed_repeats_and_choices_differ(chat):
    first, again = (
        [choice.message.content for choice in chat(temperature=1.5, top_p=1, seed=7, n=3).choices] for _ in "ab"
    )
    assert first == again and len(set(first)) == 3


def test_log_probabilities(chat):
    choice = chat(logprobs=True, top_logprobs=3).choices[0]
    assert b"".join(bytes(token.bytes) for token in choice.logprobs.content).decode() == choice.message.content
    assert all(
        len(each.top_logprobs) == 3 and each.top_logprobs[0].logprob == each.logprob <= 0
        for each in choice.logprobs.content
    )
    chunks = [chunk.choices[0].logprobs for chunk in chat(logprobs=True, stream=True)]
    assert sum(len(each.content) for each in chunks if each) == len(choice.logprobs.content)


@pytest.mark.parametrize("seed", range(3))
def test_a_schema_is_enforced(chat, seed):
    schema = {"type": "array", "items": {"$ref": "#/$defs/dim"}, "minItems": 1, "maxItems": 2, "$defs": {"dim": DIM}}
    form = {"type": "json_schema", "json_schema": {"name": "lights", "schema": schema}}
    reply = chat(response_format=form, temperature=1.5, seed=seed, max_tokens=300)
    jsonschema.validate(json.loads(reply.choices[0].message.content), schema)


def test_a_tool_is_called_and_its_result_is_taken(chat, client):
    ask = [{"role": "user", "content": "Dim the hall to 30."}]
    choice = chat(
        ask, tools=TOOLS, tool_choice={"type": "function", "function": {"name": "dim"}}, max_tokens=200
    ).choices[0]
    [call] = choice.message.tool_calls
    assert (choice.finish_reason, call.function.name, choice.message.content) == ("tool_calls", "dim", None)
    jsonschema.validate(json.loads(call.function.arguments), DIM)
    result = {"role": "tool", "tool_call_id": call.id, "content": "done"}
    assert chat([*ask, choice.message, result], tools=TOOLS).usage.completion_tokens > 0

    fields = {"tools": TOOLS, "tool_choice": "required", "parallel_tool_calls": False, "temperature": 0}
    with client.chat.completions.stream(model=MODEL, messages=ask, **fields) as stream:
        assert stream.get_final_completion().choices[0].message.tool_calls[0].function.name in ("dim", "time")


def test_a_prefix_is_reused_across_conversations(chat):
    system = {"role": "system", "content": "Once more: " + DOCUMENT[:3000]}
    first, second = (chat([system, {"role": "user", "content": text}], max_tokens=1).usage for text in ("Who?", "Why?"))
    assert first.prompt_tokens_details.cached_tokens == 0
    assert second.prompt_tokens - second.prompt_tokens_details.cached_tokens < 80


def test_sparse_attention(chat):
    def ask(sparse):
        messages = [{"role": "user", "content": DOCUMENT[:6000] + "\nWhich licence is this?"}]
        reply = chat(messages, max_tokens=8, extra_body={"sparse_attention": sparse})
        return (
            reply.timings["attention_density"],
            reply.usage.prompt_tokens_details.cached_tokens,
            reply.choices[0].message.content,
        )

    density, _, text = ask({"threshold": 0.6, "block_size": 128, "stride": 16})
    assert density < 0.8 and text
    density, cached, text = ask(False)
    assert (density, cached) == (1, 0)
    assert ask({"threshold": 1})[::2] == (1, text)


def test_eight_at_once_get_their_own_answers(chat):
    def repeat(number):
        return (
            chat([{"role": "user", "content": f"Write a sentence about the number {number}."}])
            .choices[0]
            .message.content
        )

    alone = [repeat(number) for number in range(71, 79)]
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(repeat, range(71, 79)))
    assert all(
        str(number) in text
        for number, text, before in zip(range(71, 79), together, alone, strict=True)
        if str(number) in before
    )
    assert len(set(together)) > 4


def test_text_completions(client):
    fields = {"model": MODEL, "prompt": "The capital of France is", "temperature": 0, "max_tokens": 4}
    text = client.completions.create(**fields).choices[0].text
    assert text.startswith(" Paris")
    assert "".join(chunk.choices[0].text for chunk in client.completions.create(**fields, stream=True)) == text
    echoed = client.completions.create(**fields, echo=True, logprobs=1).choices[0]
    assert echoed.text == "".join(echoed.logprobs.tokens) == fields["prompt"] + text
    assert echoed.logprobs.token_logprobs[0] is None and len(echoed.logprobs.token_logprobs) == 9


@pytest.mark.parametrize("stream", [False, True])
def test_a_prompt_that_is_too_long(chat, stream):
    with pytest.raises(openai.BadRequestError, match=r"has 90\d\d tokens.* 8192") as caught:
        chat([{"role": "user", "content": " word" * 9000}], stream=stream)
    assert caught.value.code == "context_length_exceeded"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"messages": []}, "messages"),
        ({"messages": "Hi"}, "list of objects"),
        ({"messages": [{"role": "pirate", "content": "Hi"}]}, "pirate"),
        ({"messages": [{"role": "user", "content": [{"type": "input_audio"}]}]}, "only text"),
        ({"messages": [{"role": "assistant", "tool_calls": [{"function": {"name": "a", "arguments": "{"}}]}]}, "JSON"),
        ({"temperature": -1}, "temperature"),
        ({"logit_bias": {"999999": 1}}, "biased token"),
        ({"logit_bias": [1]}, "logit_bias"),
        ({"tool_choice": "required"}, "there are none"),
        ({"sparse_attention": {"block_size": 100}}, "multiple of 64"),
        ({"sparse_attention": 0.5}, "sparse_attention"),
        ({"response_format": {"type": "json_schema", "json_schema": {"schema": {"not": {}}}}}, "no value at all"),
        ({"json_schema": {"$ref": "other.json"}}, "$ref"),
        ({"grammar": 'root ::= "yes"'}, "'grammar' is not supported"),
        ({"mirostat": 2}, "'mirostat' is not supported"),
        ({"functions": [{"name": "a"}]}, "give 'tools'"),
        ({"model": "tiny"}, "not a language model"),
    ],
)
def test_a_bad_request_names_its_cause(chat_server, fields, cause):
    reply = chat_server.post("/v1/chat/completions", **{"messages": QUESTION, "stream": True} | fields)
    assert reply.status == 400 and cause in reply.json["error"]["message"]


def test_speech_is_served_during_a_prompt_whose_client_then_leaves(chat_server, flac):
    body = json.dumps({"prompt": "Again: " + DOCUMENT * 2, "max_tokens": 3000, "logit_bias": {"2": -100, "0": -100}})
    leaving = chat_server.send("POST", "/v1/completions", body.encode(), {})
    wait_for(lambda: chat_server.metric("active_requests") == 1)
    assert "kitchen lights" in chat_server.upload(flac).json["text"]
    assert chat_server.upload(flac, model=MODEL).json["error"]["code"] == "model_not_supported"
    leaving.close()
    chat_server.await_log("/v1/completions 499 ")


def test_lemonade_loads_it_and_reports_on_it(start, smollm2):
    server = start()
    assert server.post("/api/v1/load", model_name=MODEL, llamacpp_backend="cpu").json["recipe"] == "llamacpp"
    assert server.post("/api/v1/load", model_name=MODEL, ctx_size=9000).status == 400
    assert server.get("/api/v1/health").json["all_models_loaded"][0]["type"] == "llm"
    listed = server.get(f"/api/v1/models/{MODEL}").json
    assert "chat" in listed["labels"] and listed["context_length"] == listed["max_context_window"] == 8192
    usage = server.post("/api/v1/chat/completions", model=MODEL, messages=QUESTION, max_tokens=4).json["usage"]
    stats = server.get("/api/v1/stats").json
    assert stats["input_tokens"] == usage["prompt_tokens"] and stats["tokens_per_second"] > 0
