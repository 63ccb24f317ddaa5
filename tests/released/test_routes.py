"""Every route of every protocol, as it goes over the wire."""

import base64
import json
import socket

import pytest
from websockets.sync.client import connect

PREFIXES = ["/v1", "/v0", "/api/v1", "/api/v0"]
CHAT_MODEL = "smollm2-135m"
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]
GREEDY = {"model": CHAT_MODEL, "temperature": 0, "max_tokens": 12}
OLLAMA = {"model": CHAT_MODEL, "options": {"temperature": 0, "num_predict": 12, "seed": 1, "num_ctx": 2048}}
LAND = {"type": "object", "properties": {"land": {"const": "France"}}, "required": ["land"]}


@pytest.fixture(scope="module")
def server(serving):
    with serving("--port", 0, "--wyoming-port", 0, "-m", "tiny", "-m", CHAT_MODEL) as server:
        yield server


def sent_events(stream):
    return [json.loads(line[6:]) for line in stream.splitlines() if line.startswith("data: {")]


def test_monitoring_and_the_page(server):
    assert server.get("/health") == server.get("/live") == {"status": "ok"}
    assert "# TYPE hearth_requests_total counter" in server.get("/metrics")
    assert "<html" in server.get("/")


def test_errors(server, wav):
    error = server.form("/v1/audio/transcriptions", {"file": wav, "model": "abacus"}, status=404)["error"]
    assert error["code"] == "model_not_found" and error.keys() >= {"message", "type", "param"}
    error = server.form("/v1/audio/transcriptions", {"model": "tiny"}, status=400)["error"]
    assert error["code"] == "missing_required_parameter"
    assert server.get("/abacus", status=404)["error"]["code"] == "not_found"
    assert "abacus" in server.post("/api/chat", {"model": "abacus", "messages": QUESTION}, status=404)["error"]


@pytest.mark.parametrize("prefix", PREFIXES)
def test_openai_routes_under_each_prefix(server, wav, prefix):
    for route in ("transcriptions", "translations"):
        assert "kitchen" in server.form(f"{prefix}/audio/{route}", {"file": wav, "model": "whisper-1"})["text"]
    assert "german" in json.dumps(server.get(f"{prefix}/audio/languages")).lower()
    assert {"Whisper-Tiny", CHAT_MODEL} <= {model["id"] for model in server.get(f"{prefix}/models")["data"]}
    assert server.get(f"{prefix}/models/Whisper-Tiny")["object"] == "model"

    reply = server.post(f"{prefix}/chat/completions", GREEDY | {"messages": QUESTION})
    assert "Paris" in reply["choices"][0]["message"]["content"] and reply["usage"]["prompt_tokens"] > 7
    assert reply["timings"].keys() >= {"prompt_ms", "predicted_ms", "attention_density"}
    reply = server.post(f"{prefix}/completions", GREEDY | {"prompt": "The capital of France is", "stop": ["."]})
    assert reply["choices"][0]["text"].startswith(" Paris")


def test_openai_transcription_fields(server, wav):
    def transcribe(fields):
        return server.form("/v1/audio/transcriptions", {"file": wav} | fields)

    for name, mark in {"text": "kitchen", "srt": "00:00:00,", "vtt": "WEBVTT"}.items():
        assert mark in transcribe({"response_format": name, "languages[]": "en"})
    steering = {"language": "en", "prompt": "At home.", "keywords[]": "timer", "temperature": 0, "beam_size": 2}
    reply = transcribe(steering | {"response_format": "verbose_json", "timestamp_granularities[]": "word"})
    assert reply["language"] == "english" and "kitchen" in [word["word"].strip() for word in reply["words"]]
    assert "WEBVTT" in json.dumps(transcribe({"include[]": "subtitles", "chunking_strategy": "auto"}))
    *deltas, done = sent_events(transcribe({"stream": "true"}))
    assert (deltas[0]["type"], done["type"]) == ("transcript.text.delta", "transcript.text.done")
    assert "kitchen" in done["text"]


def test_openai_chat_fields(server):
    def chat(fields):
        return server.post("/v1/chat/completions", {"messages": QUESTION, "temperature": 0} | fields)

    sampling = {"top_p": 0.9, "top_k": 5, "min_p": 0.1, "presence_penalty": 0.1, "frequency_penalty": 0.1, "seed": 1}
    sampling |= {"repeat_penalty": 1.01, "logit_bias": {"2": -1}, "sparse_attention": {"threshold": 0.9}}
    choices = chat(sampling | {"n": 2, "max_completion_tokens": 2, "logprobs": True, "top_logprobs": 3})["choices"]
    assert [choice["finish_reason"] for choice in choices] == ["length", "length"]
    assert len(choices[0]["logprobs"]["content"][0]["top_logprobs"]) == 3

    stream = chat(GREEDY | {"stream": True, "stream_options": {"include_usage": True}, "reasoning_effort": "none"})
    *chunks, last = sent_events(stream)
    assert "Paris" in "".join(chunk["choices"][0]["delta"].get("content") or "" for chunk in chunks)
    assert last["usage"]["completion_tokens"] > 0 and stream.endswith("data: [DONE]\n\n")

    schema = {"type": "json_schema", "json_schema": {"name": "land", "schema": LAND}}
    assert json.loads(chat({"response_format": schema})["choices"][0]["message"]["content"]) == {"land": "France"}
    tools = [{"type": "function", "function": {"name": "atlas", "parameters": LAND}}]
    [choice] = chat({"tools": tools, "tool_choice": "required", "parallel_tool_calls": False})["choices"]
    assert (choice["finish_reason"], choice["message"]["tool_calls"][0]["function"]["name"]) == ("tool_calls", "atlas")


OPENAI_SESSION = {"audio": {"input": {"format": {"type": "audio/pcm", "rate": 16000}, "turn_detection": None}}}


@pytest.mark.parametrize(
    ("path", "session"),
    [
        ("/v1/realtime?intent=transcription", {"type": "transcription", **OPENAI_SESSION}),
        ("/realtime?model=Whisper-Tiny", {"model": "Whisper-Tiny", "turn_detection": None}),
        ("/api/v1/realtime", {"model": "Whisper-Tiny", "turn_detection": None}),
    ],
)
def test_realtime(server, pcm, path, session):
    with connect(f"ws://127.0.0.1:{server.ports['http']}{path}", proxy=None) as websocket:
        websocket.send(json.dumps({"type": "session.update", "session": session}))
        websocket.send(json.dumps({"type": "input_audio_buffer.clear"}))
        websocket.send(json.dumps({"type": "input_audio_buffer.append", "audio": base64.b64encode(pcm).decode()}))
        websocket.send(json.dumps({"type": "input_audio_buffer.commit"}))
        events = {}
        while "completed" not in events and "error" not in events:
            event = json.loads(websocket.recv(timeout=300))
            events[event["type"].split(".")[-1]] = event
    assert events.keys() >= {"created", "updated", "cleared", "committed", "delta", "completed"}
    assert events["completed"]["type"] == "conversation.item.input_audio_transcription.completed"
    assert "kitchen" in events["completed"]["transcript"]


def test_ollama(server):
    for route in ("tags", "ps"):
        assert CHAT_MODEL in [model["model"] for model in server.get(f"/api/{route}")["models"]]
    assert server.get("/api/version")["version"]
    assert "completion" in server.post("/api/show", {"model": CHAT_MODEL})["capabilities"]
    assert server.post("/api/pull", {"model": CHAT_MODEL, "stream": False})["status"] == "success"

    stream = server.post("/api/chat", OLLAMA | {"messages": QUESTION, "think": False, "keep_alive": "5m"})
    lines = [json.loads(line) for line in stream.splitlines()]
    assert "Paris" in "".join(line["message"]["content"] for line in lines)
    assert lines[-1]["done"] and lines[-1].keys() >= {"done_reason", "prompt_eval_count", "eval_count"}
    whole = OLLAMA | {"stream": False, "prompt": "The capital of France is"}
    assert server.post("/api/generate", whole | {"raw": True})["response"].startswith(" Paris")
    reply = server.post("/api/generate", whole | {"system": "Be brief.", "format": {"const": "Rome"}})
    assert reply["response"] == '"Rome"'


@pytest.mark.parametrize("prefix", PREFIXES)
def test_lemonade(serving, own_hub_cache, wav, prefix):
    name = {"model_name": "Whisper-Tiny"}
    with serving("--port", 0, "--no-wyoming", env=own_hub_cache) as server:
        assert server.post(f"{prefix}/install", {"recipe": "whispercpp", "backend": "cpu"})["status"] == "success"
        assert "event: complete" in server.post(f"{prefix}/pull", name | {"stream": True})
        assert (
            server.post(f"{prefix}/load", name | {"whispercpp_backend": "cpu", "pinned": True})["status"] == "success"
        )
        assert (
            "kitchen" in server.form(f"{prefix}/audio/transcriptions", {"file": wav, "model": "Whisper-Tiny"})["text"]
        )

        [loaded] = server.get(f"{prefix}/health")["all_models_loaded"]
        assert (loaded["model_name"], loaded["type"], loaded["device"]) == ("Whisper-Tiny", "transcription", "cpu")
        assert server.get(f"{prefix}/stats")["output_tokens"] > 5
        assert server.get(f"{prefix}/system-info")["recipes"]["whispercpp"]["backends"]["cpu"]["state"] == "installed"

        server.post(f"{prefix}/unload", name)
        assert server.get(f"{prefix}/health")["model_loaded"] is None
        server.post(f"{prefix}/delete", name)
        models = {model["id"]: model for model in server.get(f"{prefix}/models?show_all=true")["data"]}
        assert not models["Whisper-Tiny"]["downloaded"]


def test_whisper_server(server, wav, tiny):
    def infer(fields):
        return server.form("/inference", {"file": wav} | fields)

    assert server.form("/load", {"model": str(tiny)}) == "Load was successful!"
    hearing = {"language": "en", "translate": "true", "prompt": "At home.", "carry_initial_prompt": "true"}
    hearing |= {"max_context": 10, "offset_t": 50, "duration": 3000, "vad": "false", "audio_ctx": 0}
    search = {"temperature": 0, "temperature_inc": 0.5, "beam_size": 2, "best_of": 2, "logprob_thold": -2}
    search |= {"no_speech_thold": 0.9, "suppress_nst": "true", "no_timestamps": "true"}
    assert "kitchen" in infer(hearing | search)["text"]
    reply = infer({"response_format": "verbose_json", "token_timestamps": "true"})
    assert reply["detected_language"] == "english" and reply["segments"][0]["words"]
    assert infer({"response_format": "srt", "max_len": 20, "split_on_word": "true"}).count("-->") > 1
    assert infer({"response_format": "verbose_json", "detect_language": "true"})["text"] == ""


def wyoming(server, *events):
    """Each event is a type, its data and its payload. Gives the last data of each type of answer."""
    with socket.create_connection(("127.0.0.1", server.ports["tcp"]), timeout=300) as connection:
        for kind, data, payload in events:
            header = {"type": kind, "data": data, "payload_length": len(payload)}
            connection.sendall(json.dumps(header).encode() + b"\n" + payload)
        answers = {}
        with connection.makefile("rb") as stream:
            while not answers.keys() & {"info", "pong", "transcript-stop", "error"}:
                header = json.loads(stream.readline())
                data = json.loads(stream.read(header.get("data_length", 0)) or "{}")
                answers[header["type"]] = header.get("data", {}) | data
    return answers


def test_wyoming(server, pcm):
    [program] = wyoming(server, ("describe", {}, b""))["info"]["asr"]
    assert program["installed"] and {"en", "de", "ja"} <= set(program["models"][0]["languages"])
    assert "pong" in wyoming(server, ("ping", {}, b""))

    request = {"name": program["models"][0]["name"], "language": "en", "context": {"room": "hall"}}
    request |= {"transcript_names": ["Kitchen"], "transcript_terms": ["timer"]}
    layout = {"rate": 16000, "width": 2, "channels": 1}
    audio = [("audio-start", layout, b""), ("audio-chunk", layout, pcm), ("audio-stop", {}, b"")]
    answers = wyoming(server, ("transcribe", request, b""), *audio)
    assert list(answers) == ["transcript-start", "transcript-chunk", "transcript", "transcript-stop"]
    assert "kitchen" in answers["transcript"]["text"].lower() and answers["transcript"]["context"] == {"room": "hall"}
