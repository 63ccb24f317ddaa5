"""The realtime WebSocket: OpenAI's dialect through the openai package, and Lemonade's."""

import base64
import json

import openai
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

TRANSCRIPTION = "conversation.item.input_audio_transcription."


def pieces(audio, size=4801):
    """An odd size, so that samples are cut in two."""
    return [base64.b64encode(audio[at : at + size]).decode() for at in range(0, len(audio), size)]


def until(receive, last_type):
    events = [receive()]
    while events[-1]["type"] != last_type:
        assert events[-1]["type"] != "error", events[-1]
        events.append(receive())
    return events


@pytest.fixture
def session(server):
    client = openai.OpenAI(
        base_url=f"{server.url}/v1", websocket_base_url=f"ws://127.0.0.1:{server.port}/v1", api_key="-"
    )
    with client.realtime.connect(model="gpt-4o-transcribe") as connection:
        assert connection.recv().type == "session.created"
        yield connection


def configure(session, **audio_input):
    session.session.update(session={"type": "transcription", "audio": {"input": audio_input}})
    assert session.recv().type == "session.updated"


@pytest.mark.parametrize(
    ("name", "coding", "rate"),
    [("audio/pcm", "s16le", 24000), ("audio/pcmu", "mulaw", 8000), ("audio/pcma", "alaw", 8000)],
)
def test_a_manual_commit_gives_pieces_that_add_up(session, raw_audio, name, coding, rate):
    configure(session, format={"type": name}, transcription={"language": "en"}, turn_detection=None)
    for piece in pieces(raw_audio(coding, rate)):
        session.input_audio_buffer.append(audio=piece)
    session.input_audio_buffer.commit()
    events = until(lambda: session.recv().to_dict(), TRANSCRIPTION + "completed")
    assert "kitchen" in events[-1]["transcript"] and "sister" in events[-1]["transcript"]
    assert "".join(event.get("delta", "") for event in events) == events[-1]["transcript"]
    assert len({event["item_id"] for event in events}) == 1


def test_the_server_finds_the_turns(session, raw_audio):
    configure(session, turn_detection={"type": "server_vad", "silence_duration_ms": 1000})
    silence = bytes(2 * 48000)
    for piece in pieces((silence + raw_audio("s16le", 24000)) * 2 + silence):
        session.input_audio_buffer.append(audio=piece)
    previous = None
    for start_ms in (2000, 11700):
        turn = {
            each["type"].split(".")[-1]: each
            for each in until(lambda: session.recv().to_dict(), TRANSCRIPTION + "completed")
        }
        assert turn["speech_started"]["audio_start_ms"] == pytest.approx(start_ms - 300, abs=400)
        assert turn["speech_stopped"]["audio_end_ms"] == pytest.approx(start_ms + 7700 + 1000, abs=500)
        assert turn["committed"]["previous_item_id"] == previous
        assert "kitchen" in turn["completed"]["transcript"] and "sister" in turn["completed"]["transcript"]
        previous = turn["committed"]["item_id"]


def test_cleared_audio_cannot_be_committed(session):
    configure(session, turn_detection=None)
    session.input_audio_buffer.append(audio=pieces(bytes(4800))[0])
    session.input_audio_buffer.clear()
    session.input_audio_buffer.commit(event_id="mine")
    assert session.recv().type == "input_audio_buffer.cleared"
    error = session.recv().error
    assert (error.code, error.event_id) == ("input_audio_buffer_commit_empty", "mine")


@pytest.mark.parametrize("prefix", ["", "/api/v1"])
def test_lemonades_pieces_replace_each_other(server, raw_audio, prefix):
    port = server.get("/api/v1/health").json["websocket_port"]
    with connect(f"ws://127.0.0.1:{port}{prefix}/realtime?model=Whisper-Tiny") as socket:
        assert json.loads(socket.recv())["session"]["id"]
        socket.send(json.dumps({"type": "session.update", "session": {"model": "Whisper-Tiny"}}))
        for piece in pieces(raw_audio("s16le", 16000) + bytes(32000)):
            socket.send(json.dumps({"type": "input_audio_buffer.append", "audio": piece}))
        events = until(lambda: json.loads(socket.recv()), TRANSCRIPTION + "completed")
    text, deltas = events[-1]["transcript"], [event["delta"] for event in events if "delta" in event]
    assert "kitchen" in text and deltas[-1] == text and all(text.startswith(delta) for delta in deltas)


def test_a_bad_event_is_named_and_the_session_goes_on(server):
    causes = {
        "{": "not valid JSON",
        "[]": "JSON object",
        "{}": "'type' is missing",
        '{"type": "response.create"}': "only transcribes",
        '{"type": "input_audio_buffer.append", "audio": "?!"}': "base64",
        '{"type": "input_audio_buffer.append", "audio": 5}': "must be text",
        '{"type": "session.update", "session": {"model": "no such model"}}': "no such model",
        '{"type": "session.update", "session": {"audio": {"input": {"format": {"rate": 0}}}}}': "'rate'",
    }
    with connect(f"ws://127.0.0.1:{server.port}/v1/realtime") as socket:
        socket.recv()
        for event, cause in causes.items():
            socket.send(event)
            assert cause in json.loads(socket.recv())["error"]["message"]


def test_a_frame_past_the_limit_closes_with_a_reason(server):
    with connect(f"ws://127.0.0.1:{server.port}/v1/realtime") as socket:
        socket.recv()
        with pytest.raises(ConnectionClosed, match="over 16777216 bytes"):
            socket.send("x" * (17 << 20))
            socket.recv()
