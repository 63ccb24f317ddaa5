"""Checks that a device gives the words and word times of the CPU in f32, and then times it beside its peers.

    bench/devices.py RECORDINGS --model small --device vulkan --whisper-cpp BIN --ggml FILE

BIN holds a Vulkan build of whisper.cpp. An OpenVINO device is timed beside OpenVINO GenAI on that same device.
"""

import argparse
import dataclasses
import statistics

from arguments import engines_from, peer_parser
from hearth_runs import transcribe, words_of
from recordings import Clip, read_clips
from scoring import count_errors, count_words_within, print_header, print_row

PROMPT = "The lights in the kitchen, the living room and the hall. A chapter of a novel, read aloud."


def check(arguments: argparse.Namespace, device_flags: list[str]) -> None:
    def clips(name: str, step: int = 1) -> list[Clip]:
        return read_clips(arguments.recordings / name)[:: step * arguments.every]

    cases = {
        "Commands": (clips("commands"), []),
        "Sentences": (clips("aligned"), []),
        "Beams of 5": (clips("aligned", 3), ["--beam-size", "5"]),
        "A prompt": (clips("aligned", 3), ["--prompt", PROMPT]),
        "Over 30 s": ([clip for clip in clips("long") if clip.seconds > 30], ["--duration", f"{arguments.longest}000"]),
    }
    print_header("Case", "Clips with the same text", "Words within 20 ms")
    for name, (chosen, flags) in cases.items():
        expected, found = (
            transcribe(
                arguments.hearth, arguments.model, [*each, *flags, "-q", "--word-timestamps"], chosen, arguments.results
            )
            for each in (["--device", "cpu", "--precision", "f32"], device_flags)
        )
        pairs = list(zip(expected, found, strict=True))
        same = sum(ours["text"] == theirs["text"] for ours, theirs in pairs)
        close = sum(count_words_within(20, words_of(ours), words_of(theirs)) for ours, theirs in pairs)
        words = sum(len(transcript["words"]) for transcript in expected)
        print_row(name, f"{same} of {len(chosen)}", f"{close} of {words} ({close / words:.1%})")


def time(arguments: argparse.Namespace, device_flags: list[str]) -> None:
    family, _, plugin = arguments.device.partition(":")
    engines = dataclasses.replace(engines_from(arguments), hearth_flags=device_flags, openvino_device=plugin.upper())
    peers = ["whisper.cpp"] if engines.whisper_cpp else []
    if family == "openvino":
        peers.append("openvino-genai-weights")
    print_header("Set", "Engine", "Median s", "Total s", "Ratio", "WER %")
    for name, clips in {
        "commands": read_clips(arguments.recordings / "commands")[:: arguments.every],
        "long": read_clips(arguments.recordings / "long")[:: arguments.every],
    }.items():
        runs = {engine: engines.run(engine, clips) for engine in ("hearth", *peers)}
        for engine, run in runs.items():
            total = sum(run.seconds)
            times = (
                f"{statistics.median(run.seconds):.2f}",
                f"{total:.1f}",
                f"{total / sum(runs['hearth'].seconds):.2f}",
            )
            print_row(name, engine, *times, count_errors(clips, run.texts))


def main() -> None:
    parts = {part.__name__: part for part in (check, time)}
    parser = peer_parser(__doc__)
    parser.add_argument("--device", required=True)
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--static-shapes", action="store_true")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--every", type=int, default=1, help="take one clip in this many, for a slow device")
    parser.add_argument("--longest", type=int, default=120, help="seconds of each long recording that are checked")
    arguments = parser.parse_args()
    flags = ["--device", arguments.device, "--precision", arguments.precision]
    for name in arguments.parts:
        parts[name](arguments, flags + ["--static-shapes"] * arguments.static_shapes)


if __name__ == "__main__":
    main()
