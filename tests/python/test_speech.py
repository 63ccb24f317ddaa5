import gzip
import io
import json
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hearth as package
from hearth import Commands, Error, OptionError, SpeechModel


@pytest.fixture(scope="module")
def model():
    return SpeechModel("tiny")


def test_it_gives_what_the_program_gives(model, hearth, kitchen):
    expected = json.loads(hearth("transcribe", "-m", "tiny", "--format=json", "--word-timestamps", kitchen).stdout)
    found = model.transcribe(kitchen, word_timestamps=True)
    assert found.text == expected["text"] and "kitchen lights" in found.text and found.language == "en"
    starts = [word.start for segment in found.segments for word in segment.words]
    assert starts == pytest.approx([word["start"] for word in expected["words"]], abs=1e-3)
    assert hearth("--version").stdout.split()[1] == package.__version__


def test_every_form_of_audio_gives_the_same_text(model, kitchen, samples):
    content = kitchen.read_bytes()
    begun = io.BytesIO(b"junk" + content)
    begun.read(4)
    strided = np.repeat(samples, 2)[::2]
    forms = [str(kitchen), content, bytearray(content), begun, gzip.open(io.BytesIO(gzip.compress(content)))]  # noqa: SIM115
    forms += [samples, samples.astype(">f8"), (samples * 32768).astype(np.int16), strided]
    assert {model.transcribe(form).text for form in forms} == {model.transcribe(kitchen).text}
    assert not begun.closed and model.transcribe(samples[:0]).text == ""


@pytest.mark.parametrize(
    ("audio", "options", "kind", "message"),
    [
        ("no such.wav", {}, Error, "no such.wav"),
        ("a\0b.wav", {}, OptionError, "null character"),
        (b"not audio", {}, Error, "the audio"),
        (np.zeros((2, 100)), {}, OptionError, r"shape is \(2, 100\)"),
        (np.zeros(100, np.int32), {}, OptionError, "int32"),
        (np.array([0, np.nan]), {}, Error, "sample 1 is nan"),
        ([0.0], {}, TypeError, "not list"),
        (np.zeros(1), {"beams": 2}, OptionError, "no option 'beams'"),
        (np.zeros(1), {"beam_size": 1.5}, OptionError, "'beam_size' cannot be 1.5"),
        (np.zeros(1), {"beam_size": 2**32 + 1}, OptionError, "'beam_size' cannot be"),
        (np.zeros(1), {"names": "Aqara"}, OptionError, "'names' cannot be"),
        (np.zeros(1), {"temperature": np.nan}, OptionError, "not a number"),
        (np.zeros(1), {"language": "Klingon"}, OptionError, "Klingon"),
        (np.zeros(1), {"windowing": "fast"}, OptionError, "speech, sequential, full"),
        (np.zeros(1), {"diarize": True}, OptionError, "only a file"),
    ],
)
def test_bad_input_is_named(model, audio, options, kind, message):
    with pytest.raises(kind, match=message):
        model.transcribe(audio, **options)


def test_a_model_that_cannot_load_says_why():
    with pytest.raises(OptionError, match="unknown model 'enormous'"):
        SpeechModel("enormous")
    with pytest.raises(OptionError, match="int8, f32"):
        SpeechModel("tiny", precision="int3")


def test_callbacks_run_on_the_calling_thread_and_may_raise(model, samples):
    seen, progress = [], []
    transcript = model.transcribe(
        samples, on_segment=lambda segment: seen.append((threading.get_ident(), segment)), on_progress=progress.append
    )
    assert seen == [(threading.get_ident(), segment) for segment in transcript.segments]
    assert progress[-1].seconds_done == transcript.duration
    with pytest.raises(ZeroDivisionError):
        model.transcribe(samples, on_segment=lambda _: 1 / 0)
    assert model.transcribe(samples) == transcript


def test_threads_are_in_the_model_together(model, samples):
    meeting = threading.Barrier(4, timeout=60)

    def hear(_):
        return model.transcribe(samples[:56000], on_segment=lambda _: meeting.wait(), segment_timestamps=False).text

    with ThreadPoolExecutor(4) as pool:
        assert all("kitchen lights" in text for text in pool.map(hear, range(4)))


def test_live_text_comes_early_and_adds_up(model, samples):
    pieces = []
    listener = model.listen(language="en", on_text=pieces.append)
    for piece in np.array_split(np.concatenate([samples, np.zeros(48000)] * 6), 600):
        listener.push(piece)
    assert pieces
    assert listener.finish().text == "".join(pieces).strip() and "".join(pieces).count("kitchen") == 6
    with pytest.raises(Error, match="has finished"):
        listener.push(samples)


def test_names_and_a_home_steer_the_text(model, samples, tmp_path):
    assert "KITCHEN Lights" in model.transcribe(samples, names=["KITCHEN Lights"]).text
    (tmp_path / "home.yaml").write_text("areas: [Kitchen]")
    heard = model.transcribe(samples[:24000], language="en", commands=Commands(tmp_path / "home.yaml"))
    assert (heard.match, heard.segments[0].intent) == ("command", "HassTurnOn")
    with pytest.raises(Error, match="absent.yaml"):
        Commands(sentences=tmp_path / "absent.yaml")


def test_a_model_cannot_be_pickled(model):
    with pytest.raises(TypeError, match="each process"):
        pickle.dumps(model)


def run_script(text, kitchen, environment):
    command = [sys.executable, "-c", text, kitchen]
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_ctrl_c_stops_a_call_while_another_thread_runs(kitchen, script_environment):
    script = """
import signal, sys, threading, numpy, hearth, hearth.faster_whisper
# A job in the background starts with this signal ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
model = hearth.SpeechModel("tiny")
hours = numpy.tile(hearth.faster_whisper.decode_audio(sys.argv[1]), 1000)
threading.Timer(1, lambda: print("the GIL is free", flush=True)).start()
try:
    model.transcribe(hours)
    print("finished")
except KeyboardInterrupt:
    print(model.transcribe(sys.argv[1]).text)
"""
    with run_script(script, kitchen, script_environment) as process:
        assert process.stdout.readline() == "the GIL is free\n"
        process.send_signal(signal.SIGINT)
        assert "kitchen lights" in process.stdout.read() and process.stderr.read() == ""


def test_a_forked_process_gets_an_error_instead_of_a_hang(kitchen, script_environment):
    script = """
import os, sys, hearth
model = hearth.SpeechModel("tiny")
if os.fork() == 0:
    try:
        model.transcribe(sys.argv[1])
    except hearth.Error as error:
        print(error)
    sys.exit()
os.wait()
"""
    with run_script(script, kitchen, script_environment) as process:
        assert '"spawn"' in process.communicate(timeout=120)[0] and process.returncode == 0


def test_the_module_runs_the_program(script_environment):
    result = subprocess.run([sys.executable, "-m", "hearth", "--nothing"], env=script_environment, capture_output=True)
    assert result.returncode == 2 and b"--nothing" in result.stderr


def test_the_c_example_prints_segments_and_gives_the_status(hearth_binary, kitchen):
    command = [hearth_binary.with_name("hearth_c_example"), "tiny", kitchen]
    *segments, transcript = map(json.loads, subprocess.check_output(command).splitlines())
    assert segments == transcript["segments"] and "kitchen lights" in transcript["text"]
    refusal = subprocess.run([*command, "{"], capture_output=True, text=True)
    assert refusal.returncode == 2 and "not JSON" in refusal.stderr
