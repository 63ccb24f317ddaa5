"""Mixes voice commands, long files, chat and cancellations on one server, and checks that every answer stays the same.

bench/soak.py RECORDINGS --model parakeet --home HOME --chat-model GGUF --minutes 20
"""

import json
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from arguments import common_parser
from recordings import SAMPLE_RATE, load_audio, pcm_bytes, read_clips
from scoring import scored_units
from served import Server, serve
from server_load import Sample, leave_midway, wav_bytes
from wyoming_client import speak


class Soak:
    def __init__(self, server: Server, recordings: Path) -> None:
        self.server = server
        commands = [clip for clip in read_clips(recordings / "commands") if clip.language == "en"][:30:3]
        self.commands = [Sample(wav_bytes(audio), pcm_bytes(audio)) for audio in (load_audio(c.path) for c in commands)]
        longest = max(read_clips(recordings / "long"), key=lambda clip: clip.seconds)
        self.recording = wav_bytes(load_audio(longest.path)[: 120 * SAMPLE_RATE])
        self.story = longest.text.lower()
        self.outcomes: Counter[str] = Counter()
        self.waits: list[float] = []
        self.megabytes: list[float] = []
        self._answers: dict[tuple[str, int], list[str]] = {}

    def _note(self, kind: str, which: int, text: str) -> None:
        words = scored_units(text, "en")
        same = self._answers.setdefault((kind, which), words) == words
        self.outcomes[f"{kind}, {'lost' if not text.strip() else 'as before' if same else 'other words'}"] += 1

    def command(self, chance: random.Random) -> None:
        which = chance.randrange(len(self.commands))
        # Home Assistant listens to this much silence before it stops.
        answer = speak(self.server.wyoming_port, self.commands[which].pcm + bytes(22400), paced=True)
        self.waits.append(answer.seconds)
        self._note("command", which, answer.text)

    def long_file(self, chance: random.Random) -> None:
        self._note("long file", 0, self.server.upload(self.recording, language="en").json["text"])
        time.sleep(chance.uniform(0, 10))

    def _conversation(self, start: int) -> list[dict[str, str]]:
        return [{"role": "user", "content": self.story[start : start + 2000] + "\n\nWho is this about?"}]

    def chat(self, chance: random.Random) -> None:
        start = chance.randrange(1000)
        reply = self.server.post(
            "/v1/chat/completions", messages=self._conversation(start), temperature=0, max_tokens=24
        )
        self._note("chat", start, reply.json["choices"][0]["message"]["content"])
        time.sleep(chance.uniform(0, 4))

    def cancellation(self, chance: random.Random) -> None:
        leave_midway(self.server, chance.choice([*self.commands, Sample(self.recording, b"")]), chance)
        body = json.dumps({"messages": self._conversation(chance.randrange(1000)), "stream": True}).encode()
        request = self.server.send("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
        time.sleep(chance.uniform(0, 1))
        request.close()
        self.outcomes["cancelled"] += 2
        time.sleep(chance.uniform(0, 6))

    def watch(self, _: random.Random) -> None:
        self.megabytes.append(self.server.resident_megabytes)
        time.sleep(1)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--chat-model", default="smollm2-135m")
    parser.add_argument("--home", type=Path, help="a home file, whose sentences the commands are then matched with")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--minutes", type=float, default=20)
    arguments = parser.parse_args()
    flags = ["-m", arguments.model, "-m", arguments.chat_model, "-t", arguments.threads]
    with serve(arguments.hearth, flags + (["--home", arguments.home] if arguments.home else [])) as server:
        soak, end = Soak(server, arguments.recordings), time.monotonic() + 60 * arguments.minutes

        def repeat(act: Callable[[random.Random], None]) -> None:
            chance = random.Random(act.__name__)
            while time.monotonic() < end:
                act(chance)

        acts = [soak.command, soak.long_file, soak.chat, soak.cancellation, soak.watch]
        with ThreadPoolExecutor(len(acts)) as pool:
            list(pool.map(repeat, acts))
    print(dict(sorted(soak.outcomes.items())))
    print("Median MB in each fifth:", *(f"{np.median(part):.0f}" for part in np.array_split(soak.megabytes, 5)))
    print(
        "A command's wait, s: median {:.3f}, 95th percentile {:.3f}, worst {:.3f}".format(
            *np.percentile(soak.waits, [50, 95, 100])
        )
    )
    if any("lost" in outcome for outcome in soak.outcomes):
        sys.exit("an answer was empty")


if __name__ == "__main__":
    main()
