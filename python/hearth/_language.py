import base64
import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from typing_extensions import Unpack

from hearth._errors import OptionError
from hearth._native import call, encode, lib
from hearth._options import DownloadProgress, ModelOptions, load_model


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Mapping[str, Any] = field(default_factory=lambda: {"type": "object", "properties": {}})
    """A JSON schema."""


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str = ""
    images: Sequence[bytes] = ()
    """JPEG, PNG or WebP files. They come before the content."""
    tool_calls: Sequence[ToolCall] = ()
    reasoning: str = ""


@dataclass(frozen=True)
class Reply:
    message: Message
    finish_reason: Literal["stop", "length", "tool_calls"]
    prompt_tokens: int
    cached_tokens: int
    reply_tokens: int
    prompt_seconds: float
    reply_seconds: float


class ChatOptions(TypedDict, total=False):
    max_tokens: int
    stop: Sequence[str]
    temperature: float
    top_p: float
    top_k: int
    min_p: float
    presence_penalty: float
    frequency_penalty: float
    repeat_penalty: float
    logit_bias: Mapping[int, float]
    seed: int
    must_call_tool: bool
    parallel_tool_calls: bool
    think: bool


def _as_text(value: object) -> str:
    """The C API keeps the order of a schema's keys only if it comes as text."""
    return encode(value).decode()


def _message_fields(message: Message | Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(message, Message):
        try:
            message = Message(**message)
        except TypeError as error:
            raise OptionError(f"not a message: {error}") from None
    return vars(message) | {
        "images": [{"bytes": base64.b64encode(image).decode()} for image in message.images],
        "tool_calls": [{"name": each.name, "arguments": _as_text(each.arguments)} for each in message.tool_calls],
    }


class LanguageModel:
    """A loaded language model. Calls from several threads are batched, and share the work on a common prefix.

    `name` is a short name ("smollm2-135m"), a hub id, a folder or a GGUF file. It is downloaded if need be.
    """

    def __init__(
        self,
        name: str | os.PathLike[str],
        *,
        on_download: Callable[[DownloadProgress], object] | None = None,
        **options: Unpack[ModelOptions],
    ) -> None:
        self._handle = load_model("language_model", name, options, on_download)

    def chat(
        self,
        messages: str | Iterable[Message | Mapping[str, Any]],
        *,
        tools: Iterable[Tool] = (),
        json_schema: Mapping[str, Any] | None = None,
        on_text: Callable[[str], object] | None = None,
        on_reasoning: Callable[[str], object] | None = None,
        **options: Unpack[ChatOptions],
    ) -> Reply:
        """A string is one message from the user. With `json_schema`, the reply is held to it."""
        conversation = [Message("user", messages)] if isinstance(messages, str) else messages
        settings = {
            **options,
            "tools": [vars(tool) | {"parameters": _as_text(tool.parameters)} for tool in tools],
            "json_schema": None if json_schema is None else _as_text(json_schema),
        }
        reply = call(
            lib.hearth_chat,
            self._handle.pointer,
            encode([_message_fields(message) for message in conversation]),
            encode(settings),
            handlers={"text": on_text, "reasoning": on_reasoning},
        )
        calls = [ToolCall(each["name"], json.loads(each["arguments"])) for each in reply["message"]["tool_calls"]]
        return Reply(**reply | {"message": Message(**reply["message"] | {"tool_calls": calls})})
