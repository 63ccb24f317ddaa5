"""Tracks, speakers, languages and corrected subtitles through the server."""

import httpx2 as httpx
import openai
import pytest

from cues import read_srt


@pytest.fixture
def create(server):
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="none", max_retries=0)
    return lambda path, **more: client.audio.transcriptions.create(model="whisper-1", file=path, **more)


def test_speakers_come_as_diarized_json(create, interview):
    result = create(interview, response_format="diarized_json", language="en")
    assert [(each.type, each.speaker) for each in result.segments] == [
        ("transcript.text.segment", name) for name in "ABA"
    ]
    events = create(interview, response_format="diarized_json", language="en", stream=True)
    assert [event.speaker for event in events if event.type == "transcript.text.segment"] == list("ABA")


def test_whisper_servers_speakers_have_numbers(server, interview):
    def infer(name):
        form = {"diarize": "true", "response_format": name, "language": "en"}
        return httpx.post(f"{server.url}/inference", data=form, files={"file": interview.read_bytes()}, timeout=60)

    assert [line[:11] for line in infer("text").text.splitlines()] == ["(speaker 0)", "(speaker 1)", "(speaker 0)"]
    assert "<v Speaker1>" in infer("vtt").text and infer("verbose_json").json()["segments"][1]["speaker"] == "1"


def test_a_late_second_track_is_found_timed_and_named(create, ffmpeg, kitchen):
    silence = ("-f", "lavfi", "-i", "anullsrc=d=14")
    film = ffmpeg(*silence, "-itsoffset", 5, "-i", kitchen, "-map", 0, "-map", 1, "-c:a", "flac", "film.mkv")
    result = create(film, response_format="verbose_json", extra_body={"languages": ["de", "en"]})
    assert result.segments[0].start == pytest.approx(5.1, abs=0.2) and result.segments[0].language == "en"
    assert result.notes[-1] == "transcribed track 2, of 2 tracks"
    with pytest.raises(openai.BadRequestError, match="no track '3'"):
        create(film, extra_body={"track": "3"})


def test_corrected_words_take_the_times_of_those_that_they_replace(server):
    words = [
        {"word": word, "start": start, "end": start + 0.5}
        for word, start in [(" Call", 1), (" Shivon", 2), (" now", 3)]
    ]
    segments = [
        {"text": "Call <Siobhán> now!", "start": 1, "end": 3.5, "words": words},
        {"text": "", "start": 5, "end": 6},
    ]
    reply = httpx.post(f"{server.url}/v1/audio/subtitles", json={"segments": segments}).json()
    assert [(each["word"], each["start"]) for each in reply["segments"][0]["words"]] == [
        (" Call", 1),
        (" <Siobhán>", 2),
        (" now!", 3),
    ]
    assert [cue.text for cue in read_srt(reply["subtitles"]["srt"])] == ["Call <Siobhán> now!"]
    assert "&lt;Siobhán&gt;" in reply["subtitles"]["vtt"]


@pytest.mark.parametrize(
    "body",
    [
        {},
        {"segments": [{"text": "a"}]},
        {"segments": [{"start": 0, "end": 1, "speaker": "A\nB"}]},
        {"segments": [{"start": 0, "end": 1, "text": "a" * 10001}]},
    ],
)
def test_a_bad_transcript_is_refused(server, body):
    assert httpx.post(f"{server.url}/v1/audio/subtitles", json=body).status_code == 400
