"""Times the first token of an answer about an image, beside transformers and, given its paths, a native llama.cpp.

bench/vision_speed.py IMAGE... --llama-mtmd-cli FILE --gguf FILE --mmproj FILE
"""

import argparse
import base64
import re
import time
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

from engines import run_measured
from hearth_runs import DEFAULT_BINARY
from scoring import print_header, print_row
from served import Server, serve

QUESTION = "Describe this picture in one sentence."
REPLY_TOKENS = 32


def ask_hearth(server: Server, path: Path, detail: str, question: str, tokens: int) -> tuple[float, Any]:
    url = f"data:image/*;base64,{base64.b64encode(path.read_bytes()).decode()}"
    parts = [{"type": "image_url", "image_url": {"url": url, "detail": detail}}, {"type": "text", "text": question}]
    start = time.monotonic()
    reply = server.post(
        "/v1/chat/completions", messages=[{"role": "user", "content": parts}], temperature=0, max_tokens=tokens
    )
    if reply.status != 200:
        raise RuntimeError(reply.text)
    return time.monotonic() - start, reply.json


class Reference:
    """transformers in f32. It is also the streamer that notes when each token comes."""

    def __init__(self, model: str) -> None:
        self._model: Any = transformers.AutoModelForImageTextToText.from_pretrained(model, dtype=torch.float32)
        loader: Any = transformers.AutoProcessor
        self._processor = loader.from_pretrained(model, backend="pil")
        self._times: list[float] = []

    def put(self, _: object) -> None:
        self._times.append(time.monotonic())

    def end(self) -> None:
        pass

    def ask(self, path: Path, detail: str) -> tuple[float, str]:
        messages = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": QUESTION}]}]
        start, self._times = time.monotonic(), []
        text = self._processor.apply_chat_template(messages, add_generation_prompt=True)
        settings = {"do_image_splitting": False} if detail == "low" else {}
        inputs = self._processor(text=text, images=[Image.open(path)], return_tensors="pt", **settings)
        ids = self._model.generate(**inputs, do_sample=False, max_new_tokens=REPLY_TOKENS, streamer=self)
        answer = self._processor.decode(ids[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        # The streamer gets the prompt first.
        return self._times[1] - start, answer.strip()


def ask_llama(arguments: argparse.Namespace, path: Path) -> tuple[float, int]:
    """Its own account of the prompt, which leaves out loading the model and the image, and its tokens."""
    flags = ["-m", arguments.gguf, "--mmproj", arguments.mmproj, "-t", arguments.threads, "-n", 1, "-v"]
    _, log, _ = run_measured([arguments.llama_mtmd_cli, *flags, "--image", path, "-p", QUESTION])
    milliseconds, tokens = re.findall(r"prompt eval time =\s*([\d.]+) ms /\s*(\d+)", log)[-1]
    return float(milliseconds) / 1000, int(tokens)


def compare(arguments: argparse.Namespace, server: Server, reference: Reference, path: Path, detail: str) -> None:
    ours, reply = ask_hearth(server, path, detail, QUESTION, 1)
    again, _ = ask_hearth(server, path, detail, "What is the main colour?", 1)
    answer = ask_hearth(server, path, detail, QUESTION, REPLY_TOKENS)[1]["choices"][0]["message"]["content"]
    theirs, expected = reference.ask(path, detail)
    peer = ""
    if arguments.gguf and detail == "auto":
        seconds, tokens = ask_llama(arguments, path)
        peer = f"{seconds:.1f} ({seconds / ours:.1f}x) for {tokens} tokens"
    times = (f"{ours:.2f}", f"{theirs:.1f} ({theirs / ours:.1f}x)", peer, f"{again:.3f} ({ours / again:.0f}x)")
    agreement = f"both: {answer}" if answer.strip() == expected else f"ours: {answer} Theirs: {expected}"
    print_row(path.name, detail, reply["usage"]["prompt_tokens"], *times, " ".join(agreement.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("images", type=Path, nargs="+")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--hearth", type=Path, default=DEFAULT_BINARY, help="the program to measure")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--precision", default="int8")
    parser.add_argument("--details", nargs="+", choices=["auto", "low"], default=["low", "auto"])
    parser.add_argument("--llama-mtmd-cli", type=Path, help="of a native build")
    parser.add_argument("--gguf", type=Path)
    parser.add_argument("--mmproj", type=Path)
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    reference = Reference(arguments.model)

    flags = ["-m", arguments.model, "-t", arguments.threads, "--precision", arguments.precision, "--no-wyoming"]
    print_header("Image", "Detail", "Tokens", "Hearth, s", "transformers", "llama.cpp", "Second question", "Answer")
    with serve(arguments.hearth, flags) as server:
        reference.ask(arguments.images[0], "low")
        for path in arguments.images:
            for detail in arguments.details:
                compare(arguments, server, reference, path, detail)


if __name__ == "__main__":
    main()
