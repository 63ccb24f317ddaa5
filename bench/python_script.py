"""The scripts that python_calls.py times. Takes a job as JSON, and prints lines of JSON."""

import importlib
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def transcribe_files(job: dict[str, Any]) -> None:
    """The example in faster-whisper's README, with every default."""
    library = importlib.import_module(job["module"])
    model = library.WhisperModel(job["model"], device="cpu", compute_type="int8", cpu_threads=job["threads"])
    if job["kind"] == "BatchedInferencePipeline":
        model = library.BatchedInferencePipeline(model)
    for file in job["files"]:
        start = time.perf_counter()
        segments, _ = model.transcribe(file)
        text = "".join(segment.text for segment in segments)
        print(json.dumps({"seconds": time.perf_counter() - start, "text": text}))


def transcribe_clips(job: dict[str, Any]) -> None:
    """As latency.cc does."""
    import hearth
    from hearth.faster_whisper import decode_audio

    model = hearth.SpeechModel(job["model"], threads=job["threads"])
    clips = [decode_audio(file) for file in job["files"]]

    def clips_per_second(callers: int) -> float:
        start = time.perf_counter()
        with ThreadPoolExecutor(callers) as pool:
            list(pool.map(lambda clip: model.transcribe(clip, language="en"), clips))
        return len(clips) / (time.perf_counter() - start)

    rounds = [(clips_per_second(1), clips_per_second(4)) for _ in range(3)]
    print(json.dumps({"rates": [max(column) for column in zip(*rounds, strict=True)]}))


if __name__ == "__main__":
    given = json.loads(sys.argv[1])
    (transcribe_clips if given["kind"] == "clips" else transcribe_files)(given)
