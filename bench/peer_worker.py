"""Runs one Python peer in a process of its own, so that its memory can be measured. Runs in the peers' environment.

Takes a job as JSON, and prints a line of JSON for each clip. The times leave out loading, a warm-up and audio decoding.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

type Transcriber = Callable[[Any, str], str]


def faster_whisper(job: dict[str, Any]) -> Transcriber:
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    model = WhisperModel(job["models"] + "/ctranslate2", "cpu", compute_type="int8", cpu_threads=job["threads"])
    pipeline = BatchedInferencePipeline(model) if job["peer"] == "faster-whisper-batched" else model

    def transcribe(audio: Any, language: str) -> str:
        segments, _ = pipeline.transcribe(audio, language=language, beam_size=job["beam_size"])
        return "".join(segment.text for segment in segments)

    return transcribe


def openvino_settings(job: dict[str, Any]) -> dict[str, Any]:
    # It chooses bf16 where it can. Held to AVX2 it has no kernels for that, and Hearth's back end computes in f32.
    needs_f32 = "ONEDNN_MAX_CPU_ISA" in os.environ or job["peer"] == "openvino-genai-weights"
    precision = {"INFERENCE_PRECISION_HINT": "f32"} if needs_f32 else {}
    return {"INFERENCE_NUM_THREADS": job["threads"], **precision}


def openvino_genai(job: dict[str, Any]) -> Transcriber:
    from openvino_genai import WhisperPipeline

    # The second has int8 weights but no calibrated activations, as Hearth's OpenVINO back end does.
    folder = {"openvino-genai": "openvino", "openvino-genai-weights": "openvino-weights"}[job["peer"]]
    settings = openvino_settings(job) if job["device"] == "CPU" else {}
    pipeline = WhisperPipeline(f"{job['models']}/{folder}", job["device"], **settings)

    def transcribe(audio: Any, language: str) -> str:
        settings = {"language": f"<|{language}|>", "task": "transcribe", "num_beams": job["beam_size"]}
        return str(pipeline.generate(audio, return_timestamps=len(audio) > 30 * 16000, **settings).texts[0])

    return transcribe


def time_openvino_encoder(job: dict[str, Any]) -> float:
    from openvino import Core

    path = job["models"] + "/openvino/openvino_encoder_model.xml"
    encoder = Core().compile_model(path, "CPU", openvino_settings(job))
    mel = np.random.default_rng(0).uniform(-1, 1, (1, job["bands"], 3000)).astype(np.float32)
    times = []
    for _ in range(1 + job["repeats"]):
        start = time.perf_counter()
        encoder(mel)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def main() -> None:
    job = json.loads(sys.argv[1])
    if job["peer"] == "openvino-encoder":
        print(json.dumps({"seconds": time_openvino_encoder(job)}))
        return
    transcribe = openvino_genai(job) if job["peer"].startswith("openvino") else faster_whisper(job)
    transcribe(np.load(job["clips"][0]["samples"])[: 5 * 16000], job["clips"][0]["language"])
    for clip in job["clips"]:
        audio = np.load(clip["samples"])
        start = time.perf_counter()
        text = transcribe(audio, clip["language"])
        print(json.dumps({"seconds": time.perf_counter() - start, "text": text}))


if __name__ == "__main__":
    main()
