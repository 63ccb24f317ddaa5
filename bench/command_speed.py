"""Prints what a home costs a command in time, and how soon a changed home is in force.

    bench/command_speed.py RECORDINGS --model parakeet

Three servers take each English command in turn: with no home, with homes/en.yaml, and with that home grown to 2,000
entities. The last gets its home from a mock of Home Assistant, which then changes it while commands keep coming.
"""

import contextlib
import itertools
import statistics
import tempfile
import time

from arguments import common_parser
from intents import Home, read_yaml
from mock_home_assistant import TOKEN, MockHomeAssistant, mock_home_assistant
from recordings import SAMPLE_RATE, load_audio, pcm_bytes, read_clips
from scoring import print_header, print_row
from served import Server, serve
from wyoming_client import speak

LARGE_HOME = 2000
PLACES = ["North", "South", "East", "West", "Upper", "Lower", "Inner", "Outer", "Left", "Right", "Front", "Back", "Old"]


def fill(mock: MockHomeAssistant, home: Home) -> None:
    entities = home["entities"]
    more = ({**each, "name": f"{place} {each['name']}"} for place, each in itertools.product(PLACES, entities))
    for number, entity in enumerate(itertools.islice(itertools.chain(entities, more), LARGE_HOME)):
        mock.entities[f"{entity['domain']}.n{number}"] = (entity["name"], None)
    mock.areas = home["areas"]


def seconds_to_answer(server: Server, clip: bytes) -> float:
    start = time.monotonic()
    assert server.upload(clip, language="en").status == 200
    return time.monotonic() - start


def time_a_change(server: Server, mock: MockHomeAssistant, clip: bytes) -> tuple[float, float]:
    """The time until the log has the new home, and the slowest command in that time."""
    mock.areas = [*mock.areas, {"name": f"Annex {len(mock.areas)}"}]
    start, slowest = time.monotonic(), 0.0
    mock.announce_change()
    while f"{len(mock.areas)} areas" not in server.log:
        slowest = max(slowest, seconds_to_answer(server, clip))
    return time.monotonic() - start, slowest


def main() -> None:
    arguments = common_parser(__doc__).parse_args()
    file = arguments.recordings / "homes/en.yaml"
    clips = [clip.path for clip in read_clips(arguments.recordings / "commands") if "home-en" in clip.path.name]
    with contextlib.ExitStack() as stack:
        mock = stack.enter_context(mock_home_assistant())
        fill(mock, read_yaml(file))
        cache = stack.enter_context(tempfile.TemporaryDirectory())
        env = {"HEARTH_HOME_ASSISTANT_TOKEN": TOKEN, "no_proxy": "127.0.0.1", "HEARTH_CACHE": cache}
        homes = {0: [], 150: ["--home", file], LARGE_HOME: ["--home-assistant", mock.url]}
        flags = ["-m", arguments.model, "-l", "en"]
        servers = {
            size: stack.enter_context(serve(arguments.hearth, flags + more, env)) for size, more in homes.items()
        }
        servers[LARGE_HOME].await_log(f"{LARGE_HOME} entities")

        times: dict[int, list[float]] = {size: [] for size in servers}
        for clip, size in itertools.product(clips, servers):
            times[size].append(seconds_to_answer(servers[size], clip.read_bytes()))
        print_header("Entities", "Median ms", "Ratio", "Mean ms", "Ratio", "Live wait: median ms", "Worst")
        for size, server in servers.items():
            spoken = (pcm_bytes(load_audio(clip)) + bytes(2 * round(0.7 * SAMPLE_RATE)) for clip in clips[::5])
            waits = [1000 * speak(server.wyoming_port, pcm, paced=True).seconds for pcm in spoken]
            cells = []
            for middle in (statistics.median, statistics.fmean):
                cells += [f"{1000 * middle(times[size]):.0f}", f"{middle(times[size]) / middle(times[0]):.2f}"]
            print_row(size, *cells, f"{statistics.median(waits):.1f}", f"{max(waits):.1f}")

        changes = [time_a_change(servers[LARGE_HOME], mock, clips[0].read_bytes()) for _ in range(5)]
        took, slowest = (max(column) for column in zip(*changes, strict=True))
        print(f"\nThe slowest of five changes took {took:.2f} s, and the slowest command meanwhile {slowest:.2f} s.")


if __name__ == "__main__":
    main()
