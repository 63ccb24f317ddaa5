"""Prints how many of the home commands each engine gets right, beside its time. Only Hearth can be told the home.

bench/command_peers.py RECORDINGS --model parakeet --whisper-cpp BIN --chart docs/speed.svg
"""

import dataclasses
import json
import statistics
import subprocess
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from arguments import peer_parser
from engines import BENCH, Engines, Run, peer_python
from intents import Matcher, Outcome, read_yaml
from parakeet_peers import ParakeetPeers
from recordings import Clip, read_clips
from scoring import print_header, print_row

LANGUAGES = ("en", "fr")


def run_with_home(engines: Engines, homes: Path, clips: Sequence[Clip]) -> Run:
    """The clips are in the order of LANGUAGES."""
    runs = [
        dataclasses.replace(engines, hearth_flags=["--home", str(homes / f"{language}.yaml")]).run(
            "hearth", [clip for clip in clips if clip.language == language]
        )
        for language in LANGUAGES
    ]
    seconds, texts = [each for run in runs for each in run.seconds], [each for run in runs for each in run.texts]
    return Run(seconds, texts, max(run.peak_megabytes for run in runs))


def main() -> None:
    parser = peer_parser(__doc__)
    parser.add_argument("--chart", type=Path, help="draw the results into this image")
    arguments = parser.parse_args()
    homes = arguments.recordings / "homes"
    matchers = {each: Matcher.of_home(each, read_yaml(homes / f"{each}.yaml")) for each in LANGUAGES}
    clips = [clip for clip in read_clips(arguments.recordings / "commands") if clip.path.name.startswith("home-")]
    clips = sorted(
        (clip for clip in clips if matchers[clip.language].action(clip.text)), key=lambda clip: clip.language
    )

    calibration = read_clips(arguments.recordings / "aligned")[::10]
    parakeet = Engines(arguments.model, arguments.threads, arguments.hearth, arguments.results, calibration)
    small = dataclasses.replace(parakeet, model="small")
    peers = ParakeetPeers(arguments.model, arguments.threads, arguments.results, 30, arguments.whisper_cpp)
    runners = {
        "Hearth, Parakeet, with the home": partial(run_with_home, parakeet, homes),
        "Hearth, Parakeet": partial(parakeet.run, "hearth"),
        "ONNX Runtime, Parakeet": partial(peers.run, "onnxruntime"),
        "ONNX Runtime tuned, Parakeet": partial(peers.run, "onnxruntime-tuned"),
        "Hearth, Whisper small, with the home": partial(run_with_home, small, homes),
        "Hearth, Whisper small": partial(small.run, "hearth"),
        "faster-whisper, Whisper small": partial(small.run, "faster-whisper"),
    }
    if arguments.whisper_cpp:
        runners["whisper.cpp q4_0, Parakeet"] = partial(peers.run, "whisper.cpp-q4_0")

    print_header("Engine", "Median s", f"Right, of {len(clips)}", "Misses", "Wrong actions", "Peak MB")
    bars = []
    for name, runner in runners.items():
        run = runner(clips)
        counts = Counter(
            matchers[clip.language].judge(text.strip(), clip.text) for clip, text in zip(clips, run.texts, strict=True)
        )
        median = statistics.median(run.seconds)
        print_row(name, f"{median:.3f}", *(counts[outcome] for outcome in Outcome), f"{run.peak_megabytes:.0f}")
        bars.append({"name": name, "seconds": median, "note": f"{counts[Outcome.RIGHT]} of {len(clips)} right"})
    if arguments.chart:
        title = f"Home Assistant commands on {arguments.threads} threads: median time, and how many work"
        subprocess.run([peer_python(), BENCH / "chart.py", arguments.chart, title, json.dumps(bars)], check=True)


if __name__ == "__main__":
    main()
