"""OpenAI's HTTP routes, through the openai package."""

import io
import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import openai
import pytest

from recordings import SAMPLE_RATE, read_clips


@pytest.fixture(scope="module")
def client(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key="unused", max_retries=0) as opened:
        yield opened


@pytest.fixture
def transcribe(client, kitchen):
    return lambda **fields: client.audio.transcriptions.create(**{"model": "whisper-1", "file": kitchen} | fields)


def test_the_text_is_the_command_lines(transcribe, hearth, kitchen):
    expected = " ".join(hearth("transcribe", "-m", "tiny", kitchen).stdout.split())
    reply = transcribe()
    assert reply.text == expected and "kitchen lights" in expected
    assert reply.usage.seconds == 8
    assert transcribe(response_format="text") == expected + "\n"


@pytest.mark.parametrize("name", ["srt", "vtt"])
def test_subtitles_are_the_command_lines(transcribe, hearth, kitchen, name):
    assert (
        transcribe(response_format=name)
        == hearth("transcribe", "-m", "tiny", "--raw-segments", "--format", name, kitchen).stdout
    )


def test_verbose_json_has_words_only_when_asked(transcribe):
    assert transcribe(response_format="verbose_json").words is None
    reply = transcribe(response_format="verbose_json", timestamp_granularities=["word", "segment"])
    type(reply).model_validate(reply.to_dict())
    assert reply.language == "english" and reply.duration == pytest.approx(7.7, abs=0.1)
    assert [word.word for word in reply.words] == reply.text.split()
    times = [time for word in reply.words for time in (word.start, word.end)]
    assert times == sorted(times) and reply.segments[0].start <= times[0] and times[-1] <= reply.duration


def test_streamed_pieces_add_up_to_the_text(transcribe, samples, save_wav):
    *pieces, done = transcribe(file=save_wav(np.tile(samples, 5)), stream=True)
    assert len(pieces) > 1 and {piece.type for piece in pieces} == {"transcript.text.delta"}
    assert done.type == "transcript.text.done" and done.text == "".join(piece.delta for piece in pieces)


def test_a_fault_in_mid_stream_is_raised(transcribe, flac):
    with pytest.raises(openai.APIError, match="truncated"):
        list(transcribe(file=("cut.flac", flac[: len(flac) // 2]), stream=True))


def test_a_prompt_steers_the_text(transcribe):
    assert "KITCHEN LIGHTS" in transcribe(prompt="TURN OFF THE HALL LIGHTS. SET A TIMER. CALL MY BROTHER.").text
    assert "kitchen lights" in transcribe().text


def test_translation_gives_english(client, speech):
    clip = next(clip for clip in read_clips(speech / "multilingual") if clip.language == "de")
    reply = client.audio.translations.create(model="whisper-1", file=clip.path, response_format="verbose_json")
    assert reply.language == "english" and re.search(r"\b(the|of|and|is|to)\b", reply.text.lower())


def test_silence_gives_no_text(transcribe, save_wav):
    assert transcribe(file=save_wav(np.zeros(SAMPLE_RATE, np.float32))).text == ""


def test_callers_at_once_each_get_their_own_text(transcribe, samples, save_wav):
    first, last = save_wav(samples[: 2 * SAMPLE_RATE], "a.wav"), save_wav(samples[-3 * SAMPLE_RATE :], "b.wav")
    with ThreadPoolExecutor(12) as pool:
        texts = list(pool.map(lambda file: transcribe(file=file).text, [first, last] * 6))
    assert [("kitchen" in text, "sister" in text) for text in texts] == [(True, False), (False, True)] * 6


def test_models_are_listed_and_found_by_any_name(client, transcribe):
    assert client.models.list().data[0].id == "Whisper-Tiny"
    assert client.models.retrieve("whisper-1").checkpoint == "openai/whisper-tiny"
    names = ["tiny", "whisper-TINY", "Whisper-Tiny:latest", "openai/whisper-tiny", "gpt-4o-transcribe"]
    assert {transcribe(model=name).text for name in names} == {transcribe().text}


@pytest.mark.parametrize(
    ("fields", "status", "param", "cause"),
    [
        ({"model": "no such model"}, 404, "model", "no such model"),
        ({"model": "example/never-pulled"}, 404, "model", "has not been pulled"),
        ({"language": "klingon"}, 400, "language", "klingon"),
        ({"temperature": 3}, 400, "temperature", "from 0 to 1"),
        ({"response_format": "diarized_json"}, 400, "file", "all sound is mixed"),
        ({"timestamp_granularities": ["word"]}, 400, "timestamp_granularities", "verbose_json"),
        ({"include": ["logprobs"]}, 400, "include", "logprobs"),
        ({"extra_body": {"languages": ["de", "xx"]}}, 400, "language", "xx"),
        ({"file": ("notes.txt", b"Not audio at all.")}, 400, "file", "notes.txt"),
        ({"file": ("empty.wav", io.BytesIO())}, 400, "file", "empty"),
    ],
)
def test_a_refusal_has_the_envelope_and_names_its_cause(transcribe, fields, status, param, cause):
    with pytest.raises(openai.APIStatusError) as raised:
        transcribe(**fields)
    assert (raised.value.status_code, raised.value.param) == (status, param)
    assert cause in raised.value.body["message"]
