"""OpenAI's /v1/responses, through the openai package."""

import json
from typing import Literal

import openai
import pydantic
import pytest
from openai.types.responses import Response, ResponseStreamEvent

from support.scripted_model import CALLED, FUNCTIONS

MODEL = "smollm2-135m"
QUESTION = "What is the capital of France?"
TOOLS = [{"type": "function", "strict": False, **function} for function in FUNCTIONS]


def client_of(server):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0)


def test_a_response_is_the_chat_completion_whole_or_streamed(chat_server):
    client, request = client_of(chat_server), {"model": MODEL, "temperature": 0}
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": QUESTION}]
    chat = client.chat.completions.create(**request, messages=messages)
    whole = client.responses.create(**request, instructions="Be brief.", input=QUESTION)
    assert "Paris" in whole.output_text and whole.output_text == chat.choices[0].message.content
    assert whole.status == "completed" and whole.usage.input_tokens == chat.usage.prompt_tokens
    Response.model_validate(whole.to_dict())
    with client.responses.stream(**request, input=messages, include=["message.output_text.logprobs"]) as stream:
        deltas = [event for event in stream if event.type == "response.output_text.delta"]
        assert "".join(each.delta for each in deltas) == stream.get_final_response().output_text == whole.output_text
    assert "".join(token.token for each in deltas for token in each.logprobs) == whole.output_text


def test_the_token_limit_makes_it_incomplete(chat_server):
    cut = client_of(chat_server).responses.create(model=MODEL, input=QUESTION, max_output_tokens=2, temperature=0)
    assert (cut.status, cut.incomplete_details.reason, cut.usage.output_tokens) == (
        "incomplete",
        "max_output_tokens",
        2,
    )


def test_a_schema(chat_server):
    class Answer(pydantic.BaseModel):
        city: Literal["Rome", "Paris"]
        certainty: float = pydantic.Field(ge=0.1, le=0.9)

    parsed = client_of(chat_server).responses.parse(model=MODEL, input=QUESTION, text_format=Answer, temperature=0)
    assert isinstance(parsed.output_parsed, Answer)


def test_reasoning_and_calls_are_items_that_can_be_sent_back(calling_server):
    client, asked = client_of(calling_server), [{"role": "user", "content": "Lights out, and what time is it?"}]
    events = list(client.responses.create(model="calls", input=asked, tools=TOOLS, stream=True))
    for event in events:
        pydantic.TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict())
    assert [event.sequence_number for event in events] == list(range(len(events)))
    reasoning, *calls = output = events[-1].response.output
    assert output == [event.item for event in events if event.type == "response.output_item.done"]
    assert reasoning.content[0].text == "I need a <tool_call> here."
    assert [(call.name, json.loads(call.arguments)) for call in calls] == CALLED

    results = [{"type": "function_call_output", "call_id": call.call_id, "output": call.name * 30} for call in calls]
    first, again = (
        client.responses.create(model="calls", input=[*asked, *output, *order], tools=TOOLS).usage
        for order in (results, results[::-1])
    )
    assert first.input_tokens > events[-1].response.usage.input_tokens + 128
    # Results in another order make the same prompt.
    assert again.input_tokens - again.input_tokens_details.cached_tokens <= 64


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"input": None}, "'input' is missing"),
        ({"previous_response_id": "resp_1"}, "nothing is stored"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "item_reference"),
        ({"input": [{"role": "user", "content": [{"type": "input_file"}]}]}, "input_file"),
        ({"tools": [{"type": "web_search"}]}, "web_search"),
        ({"max_output_tokens": 0}, "max_output_tokens"),
    ],
)
def test_a_bad_request_names_its_cause(chat_server, fields, cause):
    reply = chat_server.post("/v1/responses", **{"input": QUESTION, "stream": True} | fields)
    assert reply.status == 400 and cause in reply.json["error"]["message"]
