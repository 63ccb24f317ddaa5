"""Times a job and one ten times its size, each on a new server, and gives that server's peak of memory.

bench/growth.py RECORDINGS --model base
"""

import argparse
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from arguments import common_parser
from recordings import SAMPLE_RATE, load_audio, read_clips
from scoring import print_header, print_row
from served import Reply, Server, serve
from server_load import wav_bytes

type Job = Callable[[Server], list[Reply]]


def audio(arguments: argparse.Namespace, seconds: int) -> Job:
    longest = max(read_clips(arguments.recordings / "long"), key=lambda clip: clip.seconds)
    wav = wav_bytes(np.resize(load_audio(longest.path), seconds * SAMPLE_RATE))
    return lambda server: [server.upload(wav, language=longest.language)]


def prompt(_: argparse.Namespace, tokens: int) -> Job:
    return lambda server: [server.post("/v1/completions", prompt=list(range(100, 100 + tokens)), max_tokens=1)]


def clients(arguments: argparse.Namespace, count: int) -> Job:
    clip = min(read_clips(arguments.recordings / "commands"), key=lambda each: abs(each.seconds - 3))

    def run(server: Server) -> list[Reply]:
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda _: server.upload(clip.path.read_bytes(), language=clip.language), range(count)))

    return run


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--chat-model", default="smollm2-135m")
    parser.add_argument("--threads", type=int, default=2)
    arguments = parser.parse_args()
    # The first start packs the weights, which takes more memory than any of the jobs.
    with serve(arguments.hearth, ["-m", arguments.model, "-m", arguments.chat_model]):
        pass
    print_header("Job", "Size", "Seconds", "Peak MB")
    for make, usual in ((audio, 300), (prompt, 800), (clients, 6)):
        for size in (usual, 10 * usual):
            job, model = make(arguments, size), arguments.chat_model if make is prompt else arguments.model
            with serve(arguments.hearth, ["-m", model, "-t", arguments.threads]) as server:
                start = time.monotonic()
                assert all(reply.status == 200 for reply in job(server))
                seconds = time.monotonic() - start
                [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
            print_row(make.__name__, size, f"{seconds:.2f}", int(peak) // 1000)


if __name__ == "__main__":
    main()
