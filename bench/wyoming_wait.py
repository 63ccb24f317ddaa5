"""Streams commands at their real pace to Hearth and to wyoming-faster-whisper, and prints the wait after audio-stop.

bench/wyoming_wait.py RECORDINGS --model small
"""

import contextlib
import socket
import statistics
import subprocess
import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
from wyoming.asr import Transcribe

from arguments import engines_from, peer_parser
from engines import Engines, peer_python
from recordings import SAMPLE_RATE, Clip, load_audio, pcm_bytes, read_clips
from scoring import count_errors, print_header, print_row
from served import serve, wait_for
from wyoming_client import speak

# What Home Assistant waits through before it says stop.
SILENCE = np.zeros(round(0.7 * SAMPLE_RATE), np.float32)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def peer_port(engines: Engines) -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    model = ["--model", engines.peer_models / "ctranslate2", "--stt-library", "faster-whisper"]
    settings = ["--compute-type", "int8", "--beam-size", 1, "--cpu-threads", engines.threads, "--language", "en"]
    command = [peer_python(), "-m", "wyoming_faster_whisper", "--uri", f"tcp://127.0.0.1:{port}", *model, *settings]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen([*map(str, command), "--data-dir", folder], stderr=subprocess.DEVNULL) as process,
    ):
        try:
            wait_for(lambda: is_listening(port) or process.poll() is not None)
            yield port
        finally:
            process.terminate()


def report(name: str, port: int, clips: Sequence[Clip]) -> None:
    streams = [pcm_bytes(np.concatenate([load_audio(clip.path), SILENCE])) for clip in clips]
    speak(port, streams[0])
    requests = [Transcribe(language=clip.language).event() for clip in clips]
    answers = [speak(port, pcm, request, paced=True) for pcm, request in zip(streams, requests, strict=True)]
    waits = [1000 * answer.seconds for answer in answers]
    errors = count_errors(clips, [answer.text for answer in answers])
    print_row(name, f"{statistics.median(waits):.1f}", f"{max(waits):.1f}", errors)


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--every", type=int, default=5, help="use one command in this many")
    arguments = parser.parse_args()
    engines = engines_from(arguments)
    clips = read_clips(arguments.recordings / "commands")[:: arguments.every]
    print_header("Server", "Median wait, ms", "Worst", "WER %")
    with serve(engines.hearth, ["-m", engines.model, "-t", engines.threads]) as server:
        report("hearth", server.wyoming_port, clips)
    with peer_port(engines) as port:
        report("wyoming-faster-whisper", port, clips)


if __name__ == "__main__":
    main()
