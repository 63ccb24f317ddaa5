"""Compares Hearth with llama.cpp on one GGUF file: perplexity, and peak memory with a context of 512 tokens.

The perplexity is llama-perplexity's: the second half of each piece of 512 tokens. Our int4 is made from --model.

bench/gguf_peer.py TEXT --model HuggingFaceTB/SmolLM2-1.7B-Instruct --gguf FILE --llama-perplexity FILE
"""

import argparse
import math
import re
import statistics
from pathlib import Path

import transformers

from engines import run_measured
from language_runs import complete, language_parser, language_server
from scoring import print_header, print_row

PIECE = 512


def our_perplexity(arguments: argparse.Namespace, tokens: list[int], model: object, precision: str) -> float:
    logprobs = []
    with language_server(arguments, precision, model) as server:
        for start in range(0, arguments.pieces * PIECE, PIECE):
            choice = complete(server, tokens[start : start + PIECE], echo=True, logprobs=0)["choices"][0]
            logprobs += choice["logprobs"]["token_logprobs"][PIECE // 2 + 1 : PIECE]
    return math.exp(-statistics.mean(logprobs))


def their_perplexity(arguments: argparse.Namespace) -> float:
    flags = ["-m", arguments.gguf, "-f", arguments.text, "-t", arguments.threads, "-c", PIECE, "-b", PIECE]
    output, log, _ = run_measured([arguments.llama_perplexity, *flags, "--chunks", arguments.pieces, "--no-warmup"])
    return float(re.findall(r"PPL = ([\d.]+)", output + log)[0])


def main() -> None:
    parser = language_parser(__doc__)
    parser.add_argument("--gguf", type=Path, required=True)
    parser.add_argument("--llama-perplexity", type=Path, help="of a native build")
    parser.add_argument("--pieces", type=int, default=8)
    parser.add_argument("--precisions", nargs="*", default=["int4"], help="of --model, to measure too")
    arguments = parser.parse_args()
    # AutoTokenizer splits runs of spaces otherwise than the model's tokenizer.json, which llama.cpp and Hearth follow.
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(arguments.model, model_max_length=1 << 30)
    tokens = tokenizer.encode(arguments.text.read_text(encoding="utf-8-sig"))

    print_header("Engine and weights", f"Perplexity of {arguments.pieces} pieces")
    if arguments.llama_perplexity:
        print_row("llama.cpp, the file", f"{their_perplexity(arguments):.3f}")
    print_row("Hearth, the file", f"{our_perplexity(arguments, tokens, arguments.gguf, 'int8'):.3f}")
    for precision in arguments.precisions:
        print_row(f"Hearth, {precision}", f"{our_perplexity(arguments, tokens, arguments.model, precision):.3f}")

    prompt = tokenizer.decode(tokens[: PIECE - 32])
    flags = ["-m", arguments.gguf, "-t", arguments.threads, "-c", PIECE, "--raw", "--temperature", 0]
    peak, size = run_measured([arguments.hearth, "chat", *flags, "--", prompt])[2], arguments.gguf.stat().st_size / 1e6
    print(f"Peak memory with a full context of {PIECE}: {peak:.0f} MB, {peak / size:.2f}x the file")


if __name__ == "__main__":
    main()
