"""whisper.cpp's routes, with curl as its instructions use it."""

import pytest

FORM = ("-H", "Content-Type: multipart/form-data")


@pytest.fixture
def infer(server, curl, kitchen):
    def infer(*fields, url=server.url):
        parts = [flag for field in (f"file=@{kitchen}", *fields) for flag in ("-F", field)]
        return curl(f"{url}/inference", *FORM, *parts)

    return infer


def test_json_has_a_line_for_each_segment(infer, server, curl):
    status, reply = infer("temperature=0.0", "temperature_inc=0.2", "response_format=json")
    assert (
        status == 200
        and reply["text"].lower().startswith(" turn on the kitchen lights")
        and reply["text"].endswith("\n")
    )
    assert infer("response_format=text") == (200, reply["text"])
    assert curl(f"{server.url}/health") == (200, {"status": "ok"})


def test_subtitles_keep_to_a_length(infer):
    cues = infer("response_format=srt", "max_len=20", "split_on_word=true")[1].strip().split("\n\n")
    assert len(cues) > 5 and all(len(cue.split("\n")[2]) <= 20 for cue in cues)
    assert infer("response_format=vtt")[1].startswith("WEBVTT\n\n00:00:0")


def test_an_excerpt_keeps_its_times(infer):
    reply = infer("offset_t=4000", "response_format=verbose_json")[1]
    assert "sister" in reply["text"] and "kitchen" not in reply["text"]
    assert reply["segments"][0]["words"][0]["start"] >= 4
    assert infer("offset_t=60000")[0] == 400


def test_the_language_can_be_detected_alone(infer):
    reply = infer("detect_language=true", "response_format=verbose_json")[1]
    assert (reply["detected_language"], reply["text"]) == ("english", "")


def test_load_switches_models_and_survives_a_damaged_one(start, curl, infer, model_dir):
    (model_dir / "damaged.bin").write_bytes(b"lmgg" + bytes(100))
    server = start("-m", "tiny", "--model-dir", model_dir)
    assert curl(f"{server.url}/load", *FORM, "-F", f"model={model_dir}/one") == (200, "Load was successful!")
    status, reply = curl(f"{server.url}/load", *FORM, "-F", f"model={model_dir}/damaged.bin")
    assert status == 400 and "damaged.bin" in reply["error"]
    assert "kitchen" in infer(url=server.url)[1]["text"] and server.get("/health").status == 200
    server.await_log("/inference 200 .* model=one ")
