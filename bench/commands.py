"""Prints how many voice commands Home Assistant would get right, miss, or act on wrongly, clean and in kitchen noise.

    bench/commands.py RECORDINGS --model parakeet --half report

home     commands/home-*, with and without the home. "Names absent" takes the things that they name out of the home, so
         that any other action than the reference's is a wrong one.
orders   Coffee orders, with their own sentences.
others   Speech that is no command, and noise, with a home. Nothing should become a command.

Thresholds were chosen on the half "tune", every second clip from the first. "report" is the other half.
"""

import argparse
import json
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from arguments import HALVES, common_parser
from hearth_runs import transcribe
from intents import Home, Matcher, Outcome, read_yaml
from noise import noise_clips, with_noise
from recordings import Clip, read_clips, read_table
from scoring import count_errors, print_header, print_row

LANGUAGES = ("en", "fr")


def without_things_named_in(home: Home, clips: Sequence[Clip]) -> Home:
    said = " | ".join(clip.text for clip in clips)
    return {
        key: [each for each in things if not re.search(rf"\b{re.escape(each['name'])}\b", said)]
        for key, things in home.items()
    }


@dataclass(frozen=True)
class Bench:
    arguments: argparse.Namespace

    def clips(self, name: str, prefix: str = "") -> list[Clip]:
        clips = [clip for clip in read_clips(self.arguments.recordings / name) if clip.path.name.startswith(prefix)]
        return clips[HALVES[self.arguments.half]]

    def home_file(self, language: str) -> Path:
        return Path(self.arguments.recordings, "homes", f"{language}.yaml")

    @property
    def noise_file(self) -> Path:
        return Path(self.arguments.recordings, "noise/kitchen.flac")

    def in_noise(self, clips: Sequence[Clip], decibels: int | None) -> list[Clip]:
        if decibels is None:
            return list(clips)
        return with_noise(clips, self.noise_file, decibels, self.arguments.results / "noisy", self.arguments.seed)

    def texts(self, clips: Sequence[Clip], *flags: object) -> list[str]:
        arguments = self.arguments
        results = transcribe(arguments.hearth, arguments.model, [str(flag) for flag in flags], clips, arguments.results)
        return [result["text"] for result in results]

    def tally(
        self, clips: Sequence[Clip], texts: Sequence[str], judge: Callable[[Clip, str], Outcome]
    ) -> Counter[Outcome]:
        outcomes = [judge(clip, text) for clip, text in zip(clips, texts, strict=True)]
        for clip, text, outcome in zip(clips, texts, outcomes, strict=True):
            if outcome.value in self.arguments.show:
                print(f"  {outcome.value}: {clip.name}: {text}")
        return Counter(outcomes)

    def judge_in_home(self, clips: Sequence[Clip], texts: Sequence[str], matcher: Matcher) -> Counter[Outcome]:
        return self.tally(clips, texts, lambda clip, text: matcher.judge(text, clip.text))

    def home_row(self, language: str, decibels: int | None, knows: str) -> Counter[Outcome]:
        file = self.home_file(language)
        home = read_yaml(file)
        whole = Matcher.of_home(language, home)
        clips = [clip for clip in self.clips("commands", f"home-{language}") if whole.action(clip.text)]
        matcher = whole
        if knows == "names absent":
            home = without_things_named_in(home, clips)
            matcher = Matcher.of_home(language, home)
            clips = [clip for clip in clips if matcher.action(clip.text) != whole.action(clip.text)]
            file = self.arguments.results / f"home-{language}-{self.arguments.half}-names-absent.yaml"
            file.write_text(yaml.safe_dump(home, allow_unicode=True), encoding="utf-8")
        clips = self.in_noise(clips, decibels)
        texts = self.texts(clips, *(() if knows == "nothing" else ("--home", file)))
        return self.judge_in_home(clips, texts, matcher)

    def home(self) -> None:
        for decibels in (None, 10):
            for knows in self.arguments.knows:
                counts = sum((self.home_row(language, decibels, knows) for language in LANGUAGES), Counter[Outcome]())
                print_outcomes("home", decibels, knows, counts)

    def orders(self) -> None:
        folder = self.arguments.recordings / "orders"
        slots = {Path(row["file"]).stem: json.loads(row["slots"]) for row in read_table(folder / "manifest.tsv")}
        matcher = Matcher(read_yaml(folder / "sentences.yaml"))
        for decibels in self.arguments.order_noise:
            clips = self.in_noise(self.clips("orders"), decibels)
            texts = self.texts(clips, "--sentences", folder / "sentences.yaml")
            counts = self.tally(clips, texts, lambda clip, text: matcher.judge_slots(text, slots[clip.path.stem]))
            print_outcomes("orders", decibels, "their sentences", counts)

    def others(self) -> None:
        sets = {name: self.clips(name) for name in ("read-en", "noncommands", "nonspeech")}
        sets["single words"] = self.clips("commands", "word-")
        for gain in (1, 3):
            pieces = noise_clips(self.noise_file, gain, 4, self.arguments.results / "noisy")
            sets[f"kitchen noise x{gain}"] = pieces[HALVES[self.arguments.half]]
        print()
        print_header("No command", "Clips", "With text", "Became a command", "WER % without a home", "With")
        for name, clips in sets.items():
            spoken = sorted(
                (replace(clip, language=clip.language or "en") for clip in clips), key=lambda clip: clip.language
            )
            plain, texts, actions = self.texts(spoken), list[str](), 0
            for language in LANGUAGES:
                chosen = [(clip, text) for clip, text in zip(spoken, plain, strict=True) if clip.language == language]
                heard = self.texts([clip for clip, _ in chosen], "--home", self.home_file(language))
                # A clip without a reference may truly say one of Home Assistant's sentences, as in "play the Beatles".
                known = [
                    replace(clip, text=clip.text or (text if name == "noncommands" else "")) for clip, text in chosen
                ]
                actions += self.judge_in_home(
                    known, heard, Matcher.of_home(language, read_yaml(self.home_file(language)))
                )[Outcome.WRONG]
                texts += heard
            rates = [count_errors(spoken, each) for each in (plain, texts)] if spoken[0].text else ["", ""]
            print_row(name, len(clips), sum(map(bool, texts)), actions, *rates)


def print_outcomes(name: str, decibels: int | None, knows: str, counts: Counter[Outcome]) -> None:
    noise = "none" if decibels is None else f"{decibels} dB"
    print_row(name, noise, knows, counts.total(), *(counts[outcome] for outcome in Outcome))


def main() -> None:
    parts = {"home": Bench.home, "orders": Bench.orders, "others": Bench.others}
    knowledge = ["nothing", "the home", "names absent"]
    parser = common_parser(__doc__)
    parser.add_argument("--half", choices=HALVES, default="report")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--knows", nargs="+", choices=knowledge, default=knowledge)
    parser.add_argument("--order-noise", nargs="+", type=int, default=[24, 6], help="ratios of signal to noise, in dB")
    parser.add_argument("--seed", type=int, default=0, help="picks the stretch of noise for each clip")
    parser.add_argument("--show", nargs="+", choices=[each.value for each in Outcome], default=[], help="print these")
    arguments = parser.parse_args()
    arguments.results.mkdir(parents=True, exist_ok=True)
    print_header("Set", "Noise", "Hearth knows", "Clips", "Right", "Misses", "Wrong actions")
    for part in arguments.parts:
        parts[part](Bench(arguments))


if __name__ == "__main__":
    main()
