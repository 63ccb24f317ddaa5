"""Every flag of every subcommand but serve."""

import json
import re
import shlex
import shutil

import pytest
from PIL import Image

TRANSCRIBE = ("transcribe", "-m", "tiny")
CHAT = ("chat", "-m", "smollm2-135m", "--temperature", 0, "-n", 12)
QUESTION = "What is the capital of France?"


def test_help_version_and_completion(run):
    assert re.search(r"\d+\.\d+\.\d+", run("--version").stdout)
    for command in ("transcribe", "chat", "serve", "pull", "list", "rm", "devices", "bench", "completion"):
        assert command in run("--help").stdout and "--help" in run(command, "-h").stdout
    for shell in ("bash", "zsh"):
        assert "transcribe" in run("completion", shell).stdout


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--threads 2 --device cpu --precision int8 --language English --vad --quiet --seed 1 --format text",
        "-t 1 --no-gpu --precision f32 -l en --sequential --max-context 10 --no-prints --no-suppress-nst",
        "--precision int4 --no-vad --prompt 'At home.' --carry-initial-prompt --translate --suppress-nst",
        "--full-window --no-fallback --no-timestamps --offset 0.05s --duration 3s --print-progress -q",
        "--beam-size 2 --best-of 2 --temperature 0 --temperature-inc 0.5 --offset-t 50 -d 3000",
        "--compression-ratio-thold 3 --logprob-thold -2 --no-speech-thold 0.9",
        "-ng -tr -ot 50 -bs 2 -bo 2 -mc -1 -tp 0 -tpi 0.5 -nf -lpt -2 -nth 0.9 -sns -nt -np -pp -ml 80 -sow",
    ],
)
def test_transcribe_prints_text(run, wav, flags):
    assert "kitchen" in run(*TRANSCRIBE, *shlex.split(flags), wav).stdout


def test_transcribe_takes_models_and_inputs_in_every_way(run, wav, pcm, tiny, tmp_path):
    for model in ("Whisper-Tiny", "openai/whisper-tiny", tiny):
        assert "kitchen" in run("transcribe", "--model", model, "-", input=wav.read_bytes()).stdout
    for name in "abcd":
        shutil.copy(wav, tmp_path / f"{name}.wav")
    inputs = ("-f", "a.wav", "--file", "b.wav", "--input-list", "-", "--", "d.wav")
    lines = run(*TRANSCRIBE, "--format", "jsonl", *inputs, input=b"c.wav\n", cwd=tmp_path).stdout.splitlines()
    assert {json.loads(line)["file"] for line in lines} == {"a.wav", "b.wav", "c.wav", "d.wav"}

    events = map(json.loads, run(*TRANSCRIBE, "--live", "--format", "jsonl", "-", input=pcm).stdout.splitlines())
    assert {event["type"] for event in events} == {"text", "segment"}


@pytest.mark.parametrize("flag", ["--detect-language", "-dl"])
def test_transcribe_detects_the_language(run, wav, flag):
    assert run(*TRANSCRIBE, flag, wav).stdout == "en\n"


def test_transcribe_prints_json_and_timings(run, wav):
    done = run(*TRANSCRIBE, "-q", "--format", "json", "--word-timestamps", "--timings", wav)
    transcript = json.loads(done.stdout)
    assert (transcript["task"], transcript["language"]) == ("transcribe", "english")
    assert transcript.keys() >= {"text", "duration", "language_probability"}
    scores = {"temperature", "avg_logprob", "compression_ratio", "no_speech_prob"}
    assert transcript["segments"][0].keys() >= {"id", "seek", "start", "end", "text", "tokens", *scores}
    assert transcript["words"][0].keys() >= {"word", "start", "end", "probability"}
    assert json.loads(done.stderr).keys() >= {"seconds", "audio_seconds", "windows", "redone_windows"}


@pytest.mark.parametrize(
    ("name", "start"),
    [("srt", r"1\n00:00:00,\d+ --> "), ("vtt", "WEBVTT\n"), ("csv", "start,end,text"), ("lrc", r"\[")],
)
def test_transcribe_prints_subtitles(run, wav, name, start):
    text = run(*TRANSCRIBE, "--format", name, "--max-len", 20, "--max-lines", 2, "--split-on-word", wav).stdout
    assert re.match(start, text) and "kitchen" in text


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("-o x.srt", "x.srt"),
        ("--output x.vtt", "x.vtt"),
        ("--output-dir out --format csv", "out/a.csv"),
        ("-otxt -osrt -ovtt -ocsv -olrc -oj", "a.wav.txt a.wav.srt a.wav.vtt a.wav.csv a.wav.lrc a.wav.json"),
        ("--output-txt --output-srt --output-vtt --output-file x", "x.txt x.srt x.vtt"),
        ("--output-csv --output-lrc --output-json -of x", "x.csv x.lrc x.json"),
        ("-ojf", "a.wav.json"),
        ("--output-json-full", "a.wav.json"),
    ],
)
def test_transcribe_writes_files(run, wav, tmp_path, flags, names):
    shutil.copy(wav, tmp_path / "a.wav")
    run(*TRANSCRIBE, "a.wav", *flags.split(), cwd=tmp_path)
    assert all("kitchen" in (tmp_path / name).read_text() for name in names.split())


def test_transcribe_skips_or_overwrites_what_is_done(run, wav, tmp_path):
    (tmp_path / "in").mkdir()
    shutil.copy(wav, tmp_path / "in/a.wav")
    (tmp_path / "a.txt").write_text("done")
    run(*TRANSCRIBE, "--output-dir", ".", "in", cwd=tmp_path)
    run(*TRANSCRIBE, "--output-dir", ".", "--skip-existing", "in/a.wav", cwd=tmp_path)
    assert (tmp_path / "a.txt").read_text() == "done"
    run(*TRANSCRIBE, "--output-dir", ".", "--overwrite", "in", cwd=tmp_path)
    assert "kitchen" in (tmp_path / "a.txt").read_text()


def test_exit_statuses(run, wav):
    assert "kitchen" in run(*TRANSCRIBE, "absent.wav", wav, status=1).stdout
    assert "abacus" in run(*TRANSCRIBE, "-l", "abacus", wav, status=2).stderr


@pytest.mark.parametrize("command", ["transcribe", "chat", "bench"])
def test_flags_for_other_hardware_and_models_are_understood(run, tmp_path, command):
    """The device is refused only after all the flags have been read."""
    Image.new("RGB", (8, 8)).save(image := tmp_path / "black.png")
    model = ("-m", "smollm2-135m", "-i", image, "--image", image) if command == "chat" else ("-m", "tiny")
    flags = ("--precision", "f16", "--static-shapes", "--device", "abacus")
    inputs = () if command == "bench" else (__file__,)
    assert "abacus" in run(command, *model, *flags, *inputs, status=2).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "-s 'Be brief.' -t 2 --device cpu --precision int8 -c 256 --cache-tokens 512 --cache-precision f32 -q --think",
        "--system 'Be brief.' --threads 2 --no-gpu --context-length 256 --quiet --no-think --image-detail low",
        "--top-p 0.5 --top-k 1 --min-p 0.1 --repeat-penalty 1.01 --seed 1",
        "--sparse-threshold 0.9 --sparse-start 0 --sparse-block-size 128 --sparse-stride 16",
    ],
)
def test_chat_answers(run, flags):
    assert "Paris" in run(*CHAT, *shlex.split(flags), QUESTION).stdout


def test_chat_reads_files_and_schemas(run, tmp_path):
    (tmp_path / "schema.json").write_text('{"const": "Rome"}')
    (tmp_path / "note.txt").write_text("A quiz.")
    flags = ("--schema", "schema.json", "--file", "note.txt", "-f", "-", "--json")
    reply = json.loads(run(*CHAT, *flags, input=QUESTION.encode(), cwd=tmp_path).stdout)
    assert (reply["text"], reply["finish_reason"]) == ('"Rome"', "stop")
    assert reply.keys() >= {"reasoning", "prompt_tokens", "cached_tokens", "reply_tokens", "attention_density"}


def test_chat_continues_plain_text(run):
    flags = ("--model", "smollm2-135m", "--temperature", 0, "--max-tokens", 5, "--stop", "is", "--raw", "--timings")
    done = run("chat", *flags, "The capital of France is")
    assert done.stdout.strip() == "Par" and done.stderr


def test_pull_list_and_rm(run, own_hub_cache):
    path = run("pull", "tiny", env=own_hub_cache).stdout.strip()
    [model] = json.loads(run("list", "--json", env=own_hub_cache).stdout)
    assert (model["name"], model["id"], model["path"]) == ("tiny", "openai/whisper-tiny", path) and model["size"] > 1e8
    assert "openai/whisper-tiny" in run("list", env=own_hub_cache).stdout
    assert "HF_HUB_OFFLINE" in run("pull", "--update", "tiny", env=own_hub_cache, status=1).stderr
    run("rm", "tiny", env=own_hub_cache)
    assert json.loads(run("list", "--json", env=own_hub_cache).stdout) == []


def test_devices(run):
    [cpu] = [device for device in json.loads(run("devices", "--json").stdout) if device["name"] == "cpu"]
    assert cpu["usable"] and cpu["state"] and cpu["description"] in run("devices").stdout


def test_bench(run):
    flags = ("--model", "tiny", "--threads", 2, "--repeats", 1, "--tokens", 2)
    report = json.loads(run("bench", *flags, "--device", "cpu", "--json").stdout)
    assert report["device"] == report["devices"][0]["device"] == "cpu" and report["description"]
    assert report["milliseconds"].keys() >= {"encoder", "load", "log_mel", "longest_prompt", "token", "token_beam_5"}
    assert "encoder" in run("bench", *flags, "--no-gpu").stdout
