"""Times a language model's prompts, replies and prefix reuse, beside a native llama.cpp where its path is given.

bench/language_speed.py TEXT --model HuggingFaceTB/SmolLM2-135M-Instruct --llama-bench FILE --gguf FILE
"""

import functools
import itertools
import time
from concurrent.futures import ThreadPoolExecutor

from language_runs import (
    add_peer_arguments,
    complete,
    language_parser,
    language_server,
    peer_rate,
    repeats_for,
    tokenizer_of,
    tokens_of_text,
)
from scoring import print_header, print_row
from served import Server

REPLY_TOKENS = 64
STREAMS = 8
PREFIX_TOKENS = 4000
PASSAGE = slice(10_000, 10_200)
NO_DRAFTS = {"speculative.n_max": 0}
DRAFTED_TASKS = {
    "copies": "Copy this text exactly, and write nothing else:\n\n{}",
    "summarises": "Summarise this text:\n\n{}",
    "invents": "Tell me a long story about a lighthouse keeper and her cat.",
}


class Prompts:
    """No two start alike, so that none is found in the cache."""

    def __init__(self, tokens: list[int]) -> None:
        self._tokens = tokens
        self._starts = itertools.count(step=7)

    def take(self, length: int) -> list[int]:
        start = next(self._starts)
        return self._tokens[start : start + length]


def prompt_rate(server: Server, prompts: Prompts, length: int) -> float:
    times = [complete(server, prompts.take(length))["timings"]["prompt_ms"] for _ in range(repeats_for(length))]
    return float(1000 * length / min(times))


def reply_rate(server: Server, prompts: Prompts, streams: int, end_token: int) -> float:
    def reply(prompt: list[int]) -> int:
        answer = complete(server, prompt, max_tokens=REPLY_TOKENS, logit_bias={end_token: -100}, **NO_DRAFTS)
        return int(answer["usage"]["completion_tokens"])

    def rate() -> float:
        start = time.monotonic()
        with ThreadPoolExecutor(streams) as pool:
            tokens = sum(pool.map(reply, [prompts.take(1) for _ in range(streams)]))
        return tokens / (time.monotonic() - start)

    return max(rate() for _ in range(repeats_for(0)))


def drafted_rate(server: Server, question: str, **fields: object) -> tuple[float, float]:
    """Tokens a second, and the share of them that were drafted."""
    request = {"messages": [{"role": "user", "content": question}], "temperature": 0, "max_tokens": 128} | fields
    replies = [server.post("/v1/chat/completions", **request).json for _ in range(repeats_for(0))]
    tokens, timings = replies[0]["usage"]["completion_tokens"], [reply["timings"] for reply in replies]
    return 1000 * (tokens - 1) / min(each["predicted_ms"] for each in timings), timings[0]["draft_n_accepted"] / tokens


def report_reuse(server: Server, prompts: Prompts) -> None:
    prefix = prompts.take(PREFIX_TOKENS)
    cold, warm = (complete(server, prefix + prompts.take(16))["timings"]["prompt_ms"] for _ in range(2))
    print(f"First token after {PREFIX_TOKENS} tokens: {cold:.0f} ms cold, {warm:.0f} ms cached ({cold / warm:.0f}x)")


def main() -> None:
    parser = language_parser(__doc__)
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--lengths", type=int, nargs="*", default=[512, 8000])
    parser.add_argument("--no-reuse", action="store_true")
    parser.add_argument("--same-file", action="store_true", help="Hearth runs the GGUF file too")
    add_peer_arguments(parser)
    arguments = parser.parse_args()
    if bool(arguments.llama_bench or arguments.same_file) != bool(arguments.gguf):
        parser.error("--gguf goes with --llama-bench or --same-file")
    prompts, end_token = Prompts(tokens_of_text(arguments)), tokenizer_of(arguments).eos_token_id

    their_rate = functools.cache(functools.partial(peer_rate, arguments))

    def compare(name: str, ours: float, prompt: int, reply: int) -> None:
        theirs = their_rate(prompt, reply) if arguments.llama_bench else None
        print_row(name, f"{ours:.1f}", *((f"{theirs:.1f}", f"{ours / theirs:.2f}") if theirs else ("", "")))

    print_header("Tokens a second", "Hearth", "llama.cpp", "Ratio")
    with language_server(arguments, arguments.precision, arguments.gguf if arguments.same_file else None) as server:
        for length in arguments.lengths:
            compare(f"A prompt of {length}", prompt_rate(server, prompts, length), length, 0)
        one, many = (reply_rate(server, prompts, streams, end_token) for streams in (1, STREAMS))
        compare("A reply", one, 0, REPLY_TOKENS)
        passage = " ".join(tokenizer_of(arguments).decode(tokens_of_text(arguments)[PASSAGE]).split())
        for task, question in DRAFTED_TASKS.items():
            plain, _ = drafted_rate(server, question.format(passage), **NO_DRAFTS)
            drafted, share = drafted_rate(server, question.format(passage))
            name = f"A reply that {task} ({share:.0%} drafted, {drafted / plain:.2f}x no drafts)"
            compare(name, drafted, 0, REPLY_TOKENS)
        print(f"{STREAMS} replies at once: {many:.1f} tokens a second, {many / one:.2f}x one")
        if not arguments.no_reuse:
            report_reuse(server, prompts)


if __name__ == "__main__":
    main()
