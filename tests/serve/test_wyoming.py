"""Wyoming, through the wyoming package."""

import json
import socket

import pytest
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk
from wyoming.event import Event, read_event, write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping, Pong

from recordings import pcm_bytes
from served import wait_for
from support.mock_hub import Fault
from wyoming_client import speak


def ask(server, event):
    with server.connect(server.wyoming_port) as connection, connection.makefile("rwb") as stream:
        write_event(event, stream)
        return read_event(stream)


def exchange(server, content):
    with server.connect(server.wyoming_port) as connection, connection.makefile("rb") as stream:
        connection.sendall(content)
        connection.shutdown(socket.SHUT_WR)
        return list(iter(lambda: read_event(stream), None))


def test_describe_is_answered_while_the_model_is_still_coming(hub, start):
    hub.faults["model.safetensors"] = [Fault(drop_after=1000, stall=30)]
    server = start("-m", "tiny", ready=False)
    wait_for(lambda: hub.downloads("model.safetensors"))
    info = Info.from_event(ask(server, Describe().event()))
    [program] = info.asr
    assert program.installed and program.supports_transcript_streaming and info.satellite is None
    assert {"en", "de", "ja"} < set(program.models[0].languages)
    assert server.get("/health").status == 503 and server.get("/live").status == 200


def test_describe_has_home_assistants_codes_and_stays_out_of_the_log(server):
    languages = Info.from_event(ask(server, Describe().event())).asr[0].models[0].languages
    assert {"nb", "no", "pt-BR", "zh-CN", "sr-Latn"} < set(languages) and "kw" not in languages
    assert "describe" not in server.log


def test_a_model_that_was_distilled_on_english_offers_no_more(start, tiny_folder, tmp_path):
    (tmp_path / "distil-large-v3").symlink_to(tiny_folder)
    server = start("-m", tmp_path / "distil-large-v3")
    assert Info.from_event(ask(server, Describe().event())).asr[0].models[0].languages == ["en"]


def test_a_transcript_is_streamed_and_then_sent_whole(server, samples):
    answer = speak(server.wyoming_port, pcm_bytes(samples), Transcribe(context={"room": "hall"}).event())
    start, *chunks, transcript, stop = answer.events
    assert (start.type, stop.type) == ("transcript-start", "transcript-stop")
    assert "".join(chunk.data["text"] for chunk in chunks) == answer.text and "kitchen lights" in answer.text
    assert (transcript.data["language"], transcript.data["context"]) == ("en", {"room": "hall"})


def test_words_come_before_the_audio_stops(server, samples):
    with server.connect(server.wyoming_port) as connection, connection.makefile("rwb") as stream:
        write_event(AudioChunk(16000, 2, 1, pcm_bytes(samples) + bytes(5 * 32000)).event(), stream)
        assert read_event(stream).type == "transcript-start"

        def answers_to_silence():
            write_event(AudioChunk(16000, 2, 1, bytes(320)).event(), stream)
            write_event(Ping().event(), stream)
            return (event := read_event(stream)).type != "pong" and event

        assert wait_for(answers_to_silence).data["text"].lower().startswith("turn")


@pytest.mark.parametrize(
    ("coding", "layout"),
    [("u8", (8000, 1, 1)), ("s16le", (44100, 2, 2)), ("s24le", (48000, 3, 1)), ("s32le", (22050, 4, 6))],
)
def test_any_rate_width_and_channels(server, raw_audio, coding, layout):
    text = speak(server.wyoming_port, raw_audio(coding, layout[0], layout[2]), layout=layout).text
    assert "kitchen" in text and "sister" in text


def test_names_are_favoured(server, start, samples, tmp_path):
    (tmp_path / "names.txt").write_text("# Lamps\nKitchen Lights\n")
    named = start("-m", "tiny", "--names-file", tmp_path / "names.txt", "--name", "Hall Lights")
    audio = pcm_bytes(samples[:30000])
    assert "Kitchen Lights" not in speak(server.wyoming_port, audio).text
    assert "Kitchen Lights" in speak(named.wyoming_port, audio).text
    request = Event("transcribe", {"language": "en", "transcript_names": ["Hall Lights", "Kitchen Lights"]})
    assert "Kitchen Lights" in speak(server.wyoming_port, audio, request).text


def test_no_audio_gives_empty_text(server):
    assert speak(server.wyoming_port, b"").text == ""


def test_ping(server):
    assert Pong.from_event(ask(server, Ping("héllo").event())).text == "héllo"


def test_data_in_the_header_and_unknown_events_are_taken(server, samples):
    audio = pcm_bytes(samples)
    chunk = {"type": "audio-chunk", "data": {"rate": 16000, "width": 2, "channels": 1}, "payload_length": len(audio)}
    content = b'{"type": "new", "x": 1}\r\n' + json.dumps(chunk).encode() + b"\n" + audio + b'{"type": "audio-stop"}\n'
    assert "kitchen lights" in exchange(server, content)[-2].data["text"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"GET / HTTP/1.1\r\n\r\n", "must be a JSON object"),
        (b'{"type": \n', "not valid JSON"),
        (b'{"type": "\xff"}\n', "not valid JSON"),
        (b'{"type": "describe"', "cut short"),
        (b"{}\n", "'type' is missing"),
        (b'{"type": "transcribe", "data": 5}\n', "'data' must be an object"),
        (b'{"type": "transcribe", "data_length": 2}\n[]', "must be a JSON object"),
        (b'{"type": "audio-chunk", "payload_length": -1}\n', "'payload_length'"),
        (b'{"type": "audio-chunk", "payload_length": 1e12}\n', "'payload_length'"),
        (b'{"type": "audio-chunk", "payload_length": 10}\nabc', "payload is cut short"),
        (b'{"type": "audio-start", "data": {"rate": 0}}\n', "'rate'"),
        (b'{"type": "audio-start", "data": {"width": 9}}\n', "'width'"),
        (b'{"type": "transcribe", "data": {"language": "klingon"}}\n{"type": "audio-stop"}\n', "klingon"),
        (b'{"type": "transcribe", "data": {"name": "no such model"}}\n{"type": "audio-stop"}\n', "no such model"),
        pytest.param(b"{" + b" " * (2 << 20), "over 1048576 bytes", id="long"),
    ],
)
def test_a_bad_event_gets_an_error_and_a_closed_connection(server, content, cause):
    [error] = exchange(server, content)
    assert error.type == "error" and cause in error.data["text"]
