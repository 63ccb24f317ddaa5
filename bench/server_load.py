"""Puts `hearth serve` under load: a clip beside a long job, many mixed clients, and models that come and go.

bench/server_load.py RECORDINGS --model small --parts overtake reload
bench/server_load.py RECORDINGS --model tiny --parts crowd
"""

import argparse
import json
import random
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from wyoming.audio import AudioChunk
from wyoming.event import write_event

from arguments import common_parser
from recordings import SAMPLE_RATE, Floats, load_audio, pcm_bytes, read_clips, write_wav
from served import FORM_HEADERS, TRANSCRIPTIONS, Server, form_body, serve, wait_for
from wyoming_client import speak

LEAVING_SHARE = 0.1


def wav_bytes(audio: Floats) -> bytes:
    with tempfile.NamedTemporaryFile() as file:
        write_wav(Path(file.name), audio)
        return file.read()


def overtake(server: Server, arguments: argparse.Namespace) -> None:
    commands = read_clips(arguments.recordings / "commands")
    clip = min(commands, key=lambda each: abs(each.seconds - 3)).path.read_bytes()
    longest = max(read_clips(arguments.recordings / "long"), key=lambda each: each.seconds)

    def seconds_for_clip() -> float:
        time.sleep(0.3)
        start = time.monotonic()
        assert server.upload(clip, language="en").status == 200
        return time.monotonic() - start

    idle = statistics.median(seconds_for_clip() for _ in range(7))
    ten_minutes = wav_bytes(np.resize(load_audio(longest.path), 600 * SAMPLE_RATE))
    with ThreadPoolExecutor() as pool:
        job = pool.submit(server.upload, ten_minutes, language=longest.language)
        wait_for(lambda: server.metric("active_requests") == 1)
        busy = []
        while not job.done():
            busy.append(seconds_for_clip())
        assert job.result().status == 200
    print(f"A 3 s clip takes {idle:.3f} s on an idle server. During a 10-minute job, over {len(busy)} tries:")
    print(f"  median {statistics.median(busy):.3f} s, worst {max(busy):.3f} s")


@dataclass(frozen=True)
class Sample:
    wav: bytes
    pcm: bytes


def ask_openai(server: Server, sample: Sample) -> str:
    return str(server.upload(sample.wav, language="en").json["text"])


def ask_for_events(server: Server, sample: Sample) -> str:
    last = server.upload(sample.wav, language="en", stream="true").text.strip().splitlines()[-1]
    return str(json.loads(last.removeprefix("data: "))["text"])


def ask_lemonade(server: Server, sample: Sample) -> str:
    return server.upload(sample.wav, "/api/v1/audio/transcriptions", language="en", response_format="text").text


def ask_whisper_server(server: Server, sample: Sample) -> str:
    return str(server.upload(sample.wav, "/inference", language="en").json["text"])


def ask_wyoming(server: Server, sample: Sample) -> str:
    return speak(server.wyoming_port, sample.pcm).text


CLIENTS: Sequence[Callable[[Server, Sample], str]] = (
    ask_openai,
    ask_for_events,
    ask_lemonade,
    ask_whisper_server,
    ask_wyoming,
)


def leave_midway(server: Server, sample: Sample, chance: random.Random) -> None:
    """Hangs up within an upload, while waiting for its reply, or within a Wyoming stream."""
    way, body = chance.randrange(3), form_body(sample.wav, language="en")
    if way == 2:
        with server.connect(server.wyoming_port) as connection, connection.makefile("wb") as stream:
            write_event(AudioChunk(SAMPLE_RATE, 2, 1, sample.pcm).event(), stream)
            time.sleep(chance.uniform(0, 0.2))
        return
    headers = FORM_HEADERS | {"Content-Length": str(len(body))}
    request = server.send("POST", TRANSCRIPTIONS, body[: len(body) // 2] if way == 0 else body, headers)
    time.sleep(chance.uniform(0, 0.2))
    request.close()


def crowd(server: Server, arguments: argparse.Namespace) -> None:
    audios = [load_audio(clip.path) for clip in read_clips(arguments.recordings / "commands")[::4]]
    samples = [Sample(wav_bytes(audio), pcm_bytes(audio)) for audio in audios]
    alone = {(ask, sample): ask(server, sample).split() for ask in CLIENTS for sample in samples}
    megabytes = []

    def one_request(number: int) -> str:
        chance = random.Random(number)
        ask, sample = chance.choice(CLIENTS), chance.choice(samples)
        megabytes.append(server.resident_megabytes)
        if chance.random() < LEAVING_SHARE:
            leave_midway(server, sample, chance)
            return "left midway"
        words = ask(server, sample).split()
        if words != alone[ask, sample]:
            print(f"  {ask.__name__}: {' '.join(words)!r}, but alone {' '.join(alone[ask, sample])!r}")
        return "got the text that the clip gets alone" if words == alone[ask, sample] else "got other text"

    start = time.monotonic()
    with ThreadPoolExecutor(arguments.clients) as pool:
        outcomes = Counter(pool.map(one_request, range(arguments.requests)))
    print(f"{arguments.clients} clients, {arguments.requests} requests, {time.monotonic() - start:.0f} s: {outcomes}")
    print("  median MB in each fifth:", *(f"{np.median(part):.0f}" for part in np.array_split(megabytes, 5)))


def reload(server: Server, arguments: argparse.Namespace) -> None:
    clip = read_clips(arguments.recordings / "commands")[0].path.read_bytes()
    loaded, unloaded = [], []
    for _ in range(20):
        assert server.post("/api/v1/load", model_name=arguments.model).status == 200
        assert server.upload(clip).status == 200
        loaded.append(server.resident_megabytes)
        assert server.post("/api/v1/unload", model_name=arguments.model).status == 200
        unloaded.append(server.resident_megabytes)
    for state, sizes in {"loaded": loaded, "unloaded": unloaded}.items():
        print(f"MB when {state}: {sizes[0]:.1f} the first time, {sizes[-1]:.1f} the twentieth")


def main() -> None:
    parts = {part.__name__: part for part in (overtake, crowd, reload)}
    parser = common_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--requests", type=int, default=2000)
    arguments = parser.parse_args()
    for name in arguments.parts:
        with serve(arguments.hearth, ["-m", arguments.model, "-t", arguments.threads]) as server:
            parts[name](server, arguments)


if __name__ == "__main__":
    main()
