"""Times the long recordings at 1 to N threads, with too many threads, and beside a busy process.

bench/threads.py RECORDINGS --model small
"""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass

from arguments import common_parser
from recordings import read_clips
from scoring import print_header, print_row


@dataclass(frozen=True)
class Case:
    threads: int
    cpus: tuple[int, ...]
    has_busy_neighbour: bool = False

    def __str__(self) -> str:
        return f"{self.threads} on {len(self.cpus)} CPUs" + (", one of them busy" if self.has_busy_neighbour else "")


def pinned(cpus: tuple[int, ...], *command: object) -> list[str]:
    return ["taskset", "--cpu-list", ",".join(map(str, cpus)), *map(str, command)]


@contextlib.contextmanager
def busy_process(cpu: int) -> Iterator[None]:
    with subprocess.Popen(pinned((cpu,), sys.executable, "-c", "while True: pass")) as process:
        try:
            yield
        finally:
            process.kill()


def cases() -> list[Case]:
    cpus = tuple(sorted(os.sched_getaffinity(0)))
    counts = sorted({len(cpus), *(2**power for power in range(len(cpus).bit_length()))})
    crowded = [Case(8, cpus[:2]), Case(2, cpus[:2], has_busy_neighbour=True)]
    return [Case(count, cpus) for count in counts] + (crowded if len(cpus) > 1 else [])


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="each case's best counts, as other load only slows it")
    arguments = parser.parse_args()
    paths = [clip.path for clip in read_clips(arguments.recordings / "long")]
    command = [arguments.hearth, "transcribe", "-q", "-m", arguments.model, "--device", "cpu", "--format", "jsonl"]
    seconds: dict[Case, list[float]] = {case: [] for case in cases()}
    outputs: dict[Case, bytes] = {}
    for _ in range(arguments.rounds):
        for case, times in seconds.items():
            with busy_process(case.cpus[-1]) if case.has_busy_neighbour else contextlib.nullcontext():
                start = time.perf_counter()
                outputs[case] = subprocess.check_output(pinned(case.cpus, *command, "-t", case.threads, *paths))
                times.append(time.perf_counter() - start)

    one_thread = cases()[0]
    print_header("Threads", "Seconds", "Speed against one thread", "The same output")
    for case, times in seconds.items():
        same = "yes" if outputs[case] == outputs[one_thread] else "NO"
        print_row(str(case), f"{min(times):.1f}", f"{min(seconds[one_thread]) / min(times):.2f}", same)


if __name__ == "__main__":
    main()
