"""What the language benchmarks share: their arguments, a text as tokens, and a server that completes prompts."""

import argparse
import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import transformers

from engines import run_measured
from hearth_runs import DEFAULT_BINARY
from served import Server, serve


def language_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("text", type=Path, help="a long text in UTF-8, such as a book")
    parser.add_argument("--model", required=True, help="a hub id or a folder")
    parser.add_argument("--hearth", type=Path, default=DEFAULT_BINARY, help="the program to measure")
    parser.add_argument("--threads", type=int, default=2)
    return parser


def add_peer_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--llama-bench", type=Path, help="of a native build")
    parser.add_argument("--gguf", type=Path, help="the model at the same weight width")
    parser.add_argument("--peer-flash", default="0,1", help="llama-bench's -fa")


def peer_rate(arguments: argparse.Namespace, prompt: int, reply: int) -> float:
    """Tokens a second, with or without its flash attention, whichever is faster."""
    flags = ["-m", arguments.gguf, "-t", arguments.threads, "-p", prompt, "-n", reply, "-fa", arguments.peer_flash]
    output, _, _ = run_measured([arguments.llama_bench, *flags, "-r", repeats_for(prompt), "--no-warmup", "-o", "json"])
    return float(max(max(run["samples_ts"]) for run in json.loads(output)))


def repeats_for(prompt: int) -> int:
    return 3 if prompt <= 1024 else 1


def tokenizer_of(arguments: argparse.Namespace) -> Any:
    return transformers.AutoTokenizer.from_pretrained(arguments.model, model_max_length=1 << 30)


def tokens_of_text(arguments: argparse.Namespace) -> list[int]:
    return list(tokenizer_of(arguments).encode(arguments.text.read_text(encoding="utf-8-sig")))


@contextlib.contextmanager
def language_server(arguments: argparse.Namespace, precision: str, model: object = None) -> Iterator[Server]:
    flags = ["-m", model or arguments.model, "-t", arguments.threads, "--precision", precision, "--no-wyoming"]
    with serve(arguments.hearth, flags) as server:
        yield server


def complete(server: Server, prompt: Sequence[int] | str, **fields: object) -> Any:
    """Greedy and dense, for one token, unless the fields say otherwise."""
    usual = {"max_tokens": 1, "temperature": 0, "sparse_attention": False}
    reply = server.post("/v1/completions", prompt=prompt, **usual | fields)
    if reply.status != 200:
        raise RuntimeError(reply.text)
    return reply.json
