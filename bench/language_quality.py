"""Prints a language model's perplexity at each precision, and how often it finds a passkey, dense and sparse.

bench/language_quality.py TEXT --model HuggingFaceTB/SmolLM2-135M-Instruct --parts perplexity passkey
"""

import argparse
import math
import random
import statistics

from language_runs import complete, language_parser, language_server, tokenizer_of, tokens_of_text
from scoring import print_header, print_row

PIECE = 512


def perplexity(arguments: argparse.Namespace, tokens: list[int]) -> None:
    pieces = [tokens[at : at + PIECE] for at in range(0, len(tokens) - PIECE, len(tokens) // arguments.pieces)]
    print_header("Precision", f"Perplexity of {len(pieces)} pieces of {PIECE} tokens")
    for precision in ("f32", "int8", "int4"):
        with language_server(arguments, precision) as server:
            choices = [complete(server, piece, echo=True, logprobs=0)["choices"][0] for piece in pieces]
        logprobs = [each for choice in choices for each in choice["logprobs"]["token_logprobs"][1:PIECE]]
        print_row(precision, f"{math.exp(-statistics.mean(logprobs)):.3f}")


def passkey(arguments: argparse.Namespace, tokens: list[int]) -> None:
    """The key is hidden in the text itself, at depths spread evenly."""
    tokenizer, chance = tokenizer_of(arguments), random.Random(1)
    question = tokenizer.encode("\n\nWhat is the pass key? The pass key is", add_special_tokens=False)
    sparse = True if arguments.threshold is None else {"threshold": arguments.threshold}
    found = {"dense": 0, "sparse": 0}
    with language_server(arguments, "int8") as server:
        for trial in range(arguments.trials):
            key, start = str(chance.randrange(10_000, 100_000)), chance.randrange(len(tokens) - arguments.length)
            prompt = tokens[start : start + arguments.length]
            depth = round(arguments.length * (trial + 0.5) / arguments.trials)
            hint = f"\n\nThe pass key is {key}. Remember it. {key} is the pass key.\n\n"
            prompt[depth:depth] = tokenizer.encode(hint, add_special_tokens=False)
            for name, setting in {"dense": False, "sparse": sparse}.items():
                reply = complete(server, prompt + question, max_tokens=8, sparse_attention=setting)
                found[name] += key in reply["choices"][0]["text"]
    print(f"Passkeys found in {arguments.length} tokens, of {arguments.trials}: {found}")


def main() -> None:
    parts = {part.__name__: part for part in (perplexity, passkey)}
    parser = language_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--pieces", type=int, default=8)
    parser.add_argument("--length", type=int, default=4000)
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--threshold", type=float, help="by default, Hearth's own")
    arguments = parser.parse_args()
    tokens = tokens_of_text(arguments)
    for name in arguments.parts:
        parts[name](arguments, tokens)


if __name__ == "__main__":
    main()
