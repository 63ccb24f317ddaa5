"""`transcribe` with names, a home and sentences."""

import json
import subprocess

import numpy as np
import pytest

from intents import Matcher, Outcome, read_yaml
from noise import noise_clips, with_noise
from recordings import SAMPLE_RATE, load_audio, pcm_bytes, read_clips

MODELS = pytest.mark.parametrize("model", ["base", "parakeet"])
HOME = "# Mine\nareas:\n  - name: Küche\n    aliases: [Kitchen]\nentities:\n  - {name: Lamp, domain: light}\n"


@pytest.fixture(scope="module")
def transcribe(hearth):
    def run(model, *arguments, language="en", **settings):
        result = hearth("transcribe", "-m", model, "-l", language, "--format", "jsonl", *arguments, **settings)
        assert result.returncode == 0, result.stderr
        return [json.loads(line) for line in result.stdout.splitlines()]

    return run


@pytest.fixture
def command(kitchen, save_wav):
    """Says "Turn on the kitchen lights"."""
    return save_wav(load_audio(kitchen)[:23500])


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home.yaml").write_text(HOME)
    return tmp_path / "home.yaml"


@MODELS
@pytest.mark.parametrize("flags", [(), ("--sequential",)], ids=["speech", "sequential"])
def test_a_name_has_its_listed_spelling_and_changes_nothing_else(transcribe, kitchen, tmp_path, model, flags):
    (tmp_path / "names.txt").write_text("\n".join(f"Zorblat {n}" for n in range(1000)))
    [plain] = transcribe(model, *flags, kitchen)
    names = ["--name", "Kit-Chen", "--name", "TO-morrow", "--names-file", tmp_path / "names.txt"]
    [named] = transcribe(model, *flags, "--word-timestamps", *names, kitchen)
    assert (
        named["text"] == plain["text"].replace("kitchen", "Kit-Chen").replace("tomorrow", "TO-morrow") != plain["text"]
    )
    assert " ".join(word["word"] for word in named["words"]) == named["text"] and "match" not in named


@MODELS
def test_a_command_is_told_from_free_text(transcribe, command, kitchen, home, model):
    short, long = transcribe(model, "--home", home, "--word-timestamps", command, kitchen)
    assert (short["text"], short["match"], short["intent"]) == ("Turn on the Kitchen lights", "command", "HassTurnOn")
    assert [word["word"] for word in short["words"]] == short["text"].split()
    assert long["match"] == "free_text" and "call my sister" in long["text"]


def test_sentences_come_from_a_folder_and_use_the_home(transcribe, command, home, tmp_path):
    (tmp_path / "custom/en").mkdir(parents=True)
    (tmp_path / "custom/en/a.yaml").write_text("intents: {Mine: {data: [{sentences: ['turn on <the> {thing}']}]}}")
    (tmp_path / "custom/en/b.yml").write_text("language: en\nlists: {thing: {values: [KITCHEN light(s|z)]}}")
    [found] = transcribe("parakeet", "--sentences", tmp_path / "custom", command, language="auto")
    assert (found["text"], found["intent"]) == ("Turn on the KITCHEN lights", "Mine")


def test_a_language_without_sentences_is_said(hearth, command, home):
    result = hearth("transcribe", "-m", "tiny", "-l", "la", "--home", home, command)
    assert result.returncode == 0 and "there are no sentences in 'la'" in result.stderr


@pytest.mark.parametrize(
    "content",
    ["\ufeff" + HOME.replace("\n", "\r\n"), f"---\n{HOME}\n\n...\n", HOME.replace("ü", "u\u0308").rstrip()],
    ids=["notepad", "markers", "decomposed"],
)
def test_a_home_as_editors_save_it(transcribe, command, home, content):
    home.write_bytes(content.encode())
    assert transcribe("tiny", "--home", home, command)[0]["intent"] == "HassTurnOn"


@pytest.mark.parametrize(
    ("flag", "content", "cause"),
    [
        ("--home", HOME + "  - {name: Fan}\n", "file:7: 'domain' is missing"),
        ("--home", "#" * 5_000_000, "larger than the limit"),
        (
            "--sentences",
            "language: en\nintents:\n A:\n  data:\n  - sentences:\n    - a (b\n",
            "file:6: a ')' is missing",
        ),
        ("--names-file", "a\n" + "b" * 300, "file:2: a name is longer"),
        ("--names-file", "a\n" * 60_000, "more than the limit"),
    ],
    ids=["domain", "size", "bracket", "length", "count"],
)
def test_a_bad_file_is_refused_with_its_line(hearth, command, tmp_path, flag, content, cause):
    (tmp_path / "file").write_text(content)
    result = hearth("transcribe", "-m", "tiny", flag, tmp_path / "file", command)
    assert (result.returncode, result.stdout) == (2, "") and cause in result.stderr


def test_live_text_adds_up_with_names(hearth, kitchen):
    pcm = pcm_bytes(np.concatenate([load_audio(kitchen), np.zeros(2 * SAMPLE_RATE, np.float32)]))
    flags = ["--live", "--format", "jsonl", "--name", "KitchenLights"]
    events = [
        json.loads(line) for line in hearth("transcribe", "-m", "parakeet", *flags, "-", input=pcm).stdout.splitlines()
    ]
    shown, final = ("".join(each["text"] for each in events if each["type"] == kind) for kind in ("text", "segment"))
    assert shown == final and "KitchenLights" in final


@pytest.mark.parametrize("language", ["en", "fr"])
def test_real_commands_are_right_and_noise_brings_no_wrong_action(transcribe, speech, tmp_path, language):
    file = speech / f"homes/{language}.yaml"
    matcher = Matcher.of_home(language, read_yaml(file))
    clips = [clip for clip in read_clips(speech / "commands") if clip.path.name.startswith(f"home-{language}")]
    clips = [clip for clip in clips if matcher.action(clip.text)][::2]
    noisy = with_noise(clips, speech / "noise/kitchen.flac", 10, tmp_path)
    results = transcribe("parakeet", "--home", file, *(clip.path for clip in clips + noisy), language=language)
    outcomes = [matcher.judge(result["text"], clip.text) for result, clip in zip(results, clips * 2, strict=True)]
    assert set(outcomes[: len(clips)]) == {Outcome.RIGHT} and Outcome.WRONG not in outcomes


@pytest.mark.parametrize("model", ["base", "small"])
@pytest.mark.parametrize("flag", ["--prompt", "--name"])
def test_a_list_is_not_echoed_in_an_echoing_room(transcribe, speech, tmp_path, model, flag):
    effects = ["norm", "-9", "pad", "0", "1", "reverb", "-w", "90", "20", "100", "channels", "1"]
    source = speech / "commands/home-en-cancel-all-timers.flac"
    subprocess.run(["sox", "-V1", "-R", source, tmp_path / "room.wav", *effects], check=True)
    names = ["Aqara", "EcoBee", "Mood Lighting", "Living Room"]
    flags = [f"--prompt={', '.join(names)}."] if flag == "--prompt" else [f"--name={name}" for name in names]
    [found] = transcribe(model, *flags, tmp_path / "room.wav")
    assert not any(name.lower() in found["text"].lower() for name in names)


def test_a_name_does_not_leak_into_other_words(transcribe, speech):
    [found] = transcribe(
        "base", "--name", "Outdoor Humidity", speech / "commands/home-en-add-apples-to-my-shopping-list.flac"
    )
    assert "apples" in found["text"].lower()


@MODELS
def test_loud_kitchen_noise_gives_no_text(transcribe, speech, tmp_path, model):
    clips = noise_clips(speech / "noise/kitchen.flac", 3, 4, tmp_path)
    assert {result["text"] for result in transcribe(model, *(clip.path for clip in clips))} == {""}


def test_speech_that_parakeet_first_takes_for_blanks_is_heard(transcribe, speech, tmp_path):
    order = [clip for clip in read_clips(speech / "orders") if clip.path.stem == "79256bc0"]
    [noisy] = with_noise(order, speech / "noise/kitchen.flac", 6, tmp_path)
    assert "single shot" in transcribe("parakeet", noisy.path)[0]["text"]


def test_a_short_command_in_noise_is_not_retried_hotter(transcribe, speech, tmp_path):
    clips = with_noise(read_clips(speech / "commands")[:20], speech / "noise/kitchen.flac", 0, tmp_path)
    segments = [each for result in transcribe("tiny", *(clip.path for clip in clips)) for each in result["segments"]]
    assert any(each["avg_logprob"] < -1 for each in segments)
    assert max(each["temperature"] for each in segments) <= 0.2
