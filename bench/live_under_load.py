"""Streams commands at their real pace over Wyoming, beside a queue of uploads, and prints the wait after audio-stop.

bench/live_under_load.py RECORDINGS --model small

Each command ends with 0.7 s of silence, as Home Assistant's do. Under "steady", each uploader sends its next clip as
soon as it has the last one's text. Under "burst", all send one clip at once, just as the command's speech ends.
"""

import argparse
import contextlib
import statistics
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from wyoming.asr import Transcribe

from arguments import common_parser
from recordings import SAMPLE_RATE, Clip, load_audio, pcm_bytes, read_clips
from scoring import count_errors, print_header, print_row
from served import Server, serve, wait_for
from server_load import wav_bytes
from wyoming_client import Answer, speak

SILENCE = np.zeros(round(0.7 * SAMPLE_RATE), np.float32)


def say(server: Server, clip: Clip) -> Answer:
    pcm = pcm_bytes(np.concatenate([load_audio(clip.path), SILENCE]))
    return speak(server.wyoming_port, pcm, Transcribe(language=clip.language).event(), paced=True)


@contextlib.contextmanager
def uploading(server: Server, wav: bytes, clients: int, delay: float = 0) -> Iterator[None]:
    """After `delay`, each client uploads until the block ends, and at least once."""
    done = threading.Event()

    def upload() -> None:
        time.sleep(delay)
        while True:
            reply = server.upload(wav, language="en")
            if reply.status != 200:
                raise RuntimeError(f"an upload got {reply.status}: {reply.text}")
            if done.is_set():
                return

    with ThreadPoolExecutor(clients) as pool:
        uploads = [pool.submit(upload) for _ in range(clients)]
        try:
            yield
        finally:
            done.set()
        for each in uploads:
            each.result()


def report(load: str, clips: Sequence[Clip], answers: Sequence[Answer]) -> None:
    waits = [1000 * answer.seconds for answer in answers]
    errors = count_errors(clips, [answer.text for answer in answers])
    print_row(load, str(len(waits)), f"{statistics.median(waits):.1f}", f"{max(waits):.1f}", errors)


def measure(server: Server, arguments: argparse.Namespace) -> None:
    commands = [clip for clip in read_clips(arguments.recordings / "commands") if clip.language == "en"]
    clips = commands[:: arguments.every]
    reading = max(read_clips(arguments.recordings / "read-en"), key=lambda clip: clip.seconds)
    wav = wav_bytes(np.resize(load_audio(reading.path), round(arguments.upload_seconds * SAMPLE_RATE)))

    say(server, clips[0])
    print_header("Uploads", "Commands", "Median wait, ms", "Worst", "WER %")
    report("none", clips, [say(server, clip) for clip in clips])
    with uploading(server, wav, arguments.uploads):
        wait_for(lambda: server.metric("active_requests") >= 0.8 * arguments.uploads)
        report("steady", clips, [say(server, clip) for clip in clips])
    answers = []
    for clip in clips[: arguments.bursts]:
        with uploading(server, wav, arguments.uploads, delay=clip.seconds):
            answers.append(say(server, clip))
    report("burst", clips[: arguments.bursts], answers)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--uploads", type=int, default=60, help="clients that upload at once")
    parser.add_argument("--upload-seconds", type=float, default=11)
    parser.add_argument("--every", type=int, default=5, help="use one English command in this many")
    parser.add_argument("--bursts", type=int, default=3, help="commands that meet a burst; each waits for it to drain")
    arguments = parser.parse_args()
    with serve(arguments.hearth, ["-m", arguments.model, "-t", arguments.threads]) as server:
        measure(server, arguments)


if __name__ == "__main__":
    main()
