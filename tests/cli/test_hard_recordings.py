"""Recordings on which Hearth was once silently wrong. A script beside the real recordings makes them."""

import json
import re
import subprocess

import numpy as np
import pytest

from recordings import SAMPLE_RATE, load_audio
from references import model_folder


@pytest.fixture(scope="module")
def faults(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    subprocess.run(["bash", speech.parent / "faults/make-audio.sh"], cwd=folder, check=True)
    return folder


@pytest.fixture
def transcribe(hearth):
    def run(path, *flags, model="base"):
        result = hearth("transcribe", "-q", "-m", model, "--format", "json", *flags, path)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize(("name", "index", "start"), [("late.mkv", 0, 5.3), ("late.ts", 0, 8.3), ("gap.mkv", 1, 8.96)])
def test_times_are_a_players(transcribe, faults, name, index, start):
    assert transcribe(faults / name)["segments"][index]["start"] == pytest.approx(start, abs=0.15)


@pytest.mark.parametrize(
    ("name", "language", "words"),
    [
        ("tracks.mkv", "fr", "contrôle de sa voiture"),
        ("music-then-microphone.mkv", "auto", "^And so.*your country"),
        ("inverted.wav", "auto", "fellow Americans"),
        ("eight-channels.wav", "auto", "fellow Americans"),
        ("stale-length.wav", "auto", "for your country"),
        ("chained.opus", "auto", "fellow Americans.*comparatively modern"),
        ("eight-times.wav", "en", r"^(Turn \w+ standing lights?\.? ?){8}$"),
        # In a short window "books" and "box" are tied, even in f32: noise in a sample's last bit decides.
        ("over-orchestra.wav", "en", "block (books|box).*immediate predecessors.*printed book"),
        ("clipped.wav", "en", "fellow Americans.*not what your country can do for you.*for your country"),
        ("quiet-middle.wav", "en", "printed book.*rather selfish.*first importance"),
    ],
)
def test_no_words_are_lost(transcribe, faults, name, language, words):
    assert re.search(words, transcribe(faults / name, "-l", language)["text"])


def test_the_full_window_hears_the_exact_words_over_the_orchestra(transcribe, faults):
    text = transcribe(faults / "over-orchestra.wav", "-l", "en", "--full-window")["text"]
    assert re.search("block books.*immediate predecessors.*printed book", text)


@pytest.mark.parametrize("flags", [[], ["-l", "de,French"]])
def test_each_passage_keeps_its_language(transcribe, faults, flags):
    segments = transcribe(faults / "french-then-german.wav", *flags)["segments"]
    assert [each["language"] for each in segments] == ["fr" if each["start"] < 20 else "de" for each in segments]
    assert "Dinosaurier" in "".join(each["text"] for each in segments)


@pytest.mark.parametrize("model", ["base", "parakeet"])
def test_a_change_of_language_is_found_within_one_chunk(transcribe, speech, save_wav, model):
    clips = [load_audio(speech / f"multilingual/fleurs-{name}.ogg") for name in ("fr-005", "de-001")]
    result = transcribe(save_wav(np.concatenate(clips)), model=model)
    assert "voiture" in result["text"] and "Dinosaurier" in result["text"]


def test_one_language_with_long_pauses_is_heard_once(hearth, speech):
    def windows(language):
        clip = speech / "read-en/test-other-1688-142285-0000.flac"
        result = hearth("transcribe", "-q", "-m", "base", "-l", language, "--timings", clip)
        return json.loads(result.stderr.splitlines()[-1])["windows"]

    # The last two words may get a window of their own. Probing for a second language would take one for each phrase.
    assert windows("auto") == windows("en") <= 2


def test_an_opening_word_does_not_decide(transcribe, faults):
    result = transcribe(faults / "short-opening.wav")
    assert {each["language"] for each in result["segments"]} == {"fr"} and "voiture" in result["text"]
    assert transcribe(faults / "short-opening.wav", "--detect-language")["language"] == "french"


def test_a_list_of_languages_rules_the_others_out(transcribe, kitchen):
    assert transcribe(kitchen, "-l", "de,nl", "--detect-language", model="tiny")["language"] in ("german", "dutch")


@pytest.mark.parametrize(("tag", "has", "lacks"), [("zh-CN", "项目", "車"), ("zh-TW", "項目", "车")])
def test_chinese_has_the_script_of_its_region(transcribe, speech, tag, has, lacks):
    result = transcribe(speech / "multilingual/fleurs-zh-1883.flac", "-l", tag, "--word-timestamps")
    assert has in result["text"] and lacks not in result["text"]
    assert "".join(word["word"] for word in result["words"]) == result["text"].replace(" ", "")


def test_sentences_far_apart_have_one_style(transcribe, speech, save_wav):
    pause = np.zeros(4 * SAMPLE_RATE, np.float32)
    clips = [load_audio(speech / f"aligned/LJ001-00{number:02}.flac") for number in (2, 4, 8, 13)]
    segments = transcribe(save_wav(np.concatenate([part for clip in clips for part in (clip, pause)])))["segments"]
    texts = [
        "".join(each["text"] for each in segments if each["seek"] == seek)
        for seek in {each["seek"] for each in segments}
    ]
    assert len(texts) == 4 and all(re.fullmatch(r" [A-Z].*\.", text) for text in texts)


def test_a_name_keeps_its_first_spelling(transcribe, speech):
    text = transcribe(speech / "long/librispeech-7312-92432.opus", "-l", "en")["text"]
    assert len(set(re.findall(r"Oss?ol[iy]", text))) == 1


@pytest.mark.parametrize(
    "setting", [{"language": "french"}, {"language": "<|fr|>"}, {"forced_decoder_ids": [[1, 50265]]}]
)
def test_a_fine_tuned_models_language_is_the_default(transcribe, kitchen, tmp_path, setting):
    for file in model_folder("tiny").iterdir():
        if file.name != "generation_config.json":
            (tmp_path / file.name).symlink_to(file)
    (tmp_path / "generation_config.json").write_text(json.dumps(setting))
    assert transcribe(kitchen, "--detect-language", model=tmp_path)["language"] == "french"
    assert transcribe(kitchen, "--detect-language", "-l", "auto", model=tmp_path)["language"] == "english"
