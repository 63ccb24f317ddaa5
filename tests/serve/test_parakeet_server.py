"""Parakeet behind each protocol."""

import base64
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from wyoming.asr import Transcribe
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info

import served
from recordings import pcm_bytes
from server_load import wav_bytes
from wyoming_client import speak


@pytest.fixture(scope="module")
def server(hearth_binary, private_settings, parakeet):
    with served.serve(hearth_binary, ["-m", "parakeet"], private_settings) as running:
        yield running


@pytest.fixture(scope="module")
def client(server):
    sockets = f"ws://127.0.0.1:{server.port}/v1"
    with openai.OpenAI(base_url=f"{server.url}/v1", websocket_base_url=sockets, api_key="-", max_retries=0) as opened:
        yield opened


def test_wyoming_offers_only_its_languages_and_credits_its_maker(server):
    with server.connect(server.wyoming_port) as connection, connection.makefile("rwb") as stream:
        write_event(Describe().event(), stream)
        [model] = Info.from_event(read_event(stream)).asr[0].models
    assert len(model.languages) == 25 and {"en", "uk"} < set(model.languages) and model.attribution.name == "NVIDIA"


def test_wyoming_streams_words_that_add_up_to_the_files_text(server, samples, flac):
    answer = speak(server.wyoming_port, pcm_bytes(samples), paced=True)
    chunks = [event.data["text"] for event in answer.events if event.type == "transcript-chunk"]
    assert len(chunks) > 1 and "".join(chunks) == answer.text == server.upload(flac).json["text"]


def test_wyoming_refuses_another_language(server, samples):
    [error] = speak(server.wyoming_port, pcm_bytes(samples[:160]), Transcribe(language="ja").event()).events
    assert error.type == "error" and "does not know 'ja'" in error.data["text"]


def test_openai_gets_words_and_a_refusal_to_translate(client, kitchen):
    reply = client.audio.transcriptions.create(
        model="whisper-1", file=kitchen, response_format="verbose_json", timestamp_granularities=["word"]
    )
    type(reply).model_validate(reply.to_dict())
    assert [word.word for word in reply.words] == reply.text.split() and "kitchen lights" in reply.text
    with pytest.raises(openai.BadRequestError, match="cannot translate"):
        client.audio.translations.create(model="parakeet", file=kitchen)


def test_realtime(client, raw_audio):
    with client.realtime.connect(model="parakeet") as session:
        session.session.update(session={"type": "transcription", "audio": {"input": {"turn_detection": None}}})
        session.input_audio_buffer.append(audio=base64.b64encode(raw_audio("s16le", 24000)).decode())
        session.input_audio_buffer.commit()
        last = next(event for event in session if event.type.endswith(("transcription.completed", "error")))
    assert "kitchen lights" in last.transcript


def test_whisper_servers_route(server, flac):
    reply = server.upload(flac, "/inference", response_format="verbose_json", temperature="0.0", temperature_inc="0.2")
    assert "kitchen lights" in reply.json["text"] and reply.json["segments"][0]["words"]


def test_callers_at_once_get_what_each_gets_alone(server, samples):
    clips = [wav_bytes(samples[:end]) for end in range(24000, len(samples), 9000)]
    alone = [server.upload(clip).json["text"] for clip in clips]
    with ThreadPoolExecutor(len(clips)) as pool:
        assert [reply.json["text"] for reply in pool.map(server.upload, clips)] == alone
    assert len(set(alone)) > 5


def test_each_models_languages_are_listed(server):
    def listed(query):
        body = server.get(f"/v1/audio/languages{query}").json
        return len(body["data"]), body.get("translates")

    assert [listed(query) for query in ("", "?model=parakeet", "?model=tiny.en")] == [
        (100, None),
        (25, False),
        (1, False),
    ]
    assert server.get("/v1/audio/languages?model=smollm2-135m").status == 400


def test_the_memory_budget_knows_its_size(server, start, flac):
    server.upload(flac)
    [loaded] = server.get("/api/v1/health").json["all_models_loaded"]
    assert loaded["memory_bytes"] / 1e6 == pytest.approx(server.resident_megabytes, rel=0.2)
    refusal = start("-m", "tiny", "--memory-budget", "500").upload(flac, model="parakeet")
    assert refusal.status >= 400 and "memory" in refusal.text
