"""Transcribes a folder of recordings on a Ray cluster, into a folder of JSON files.

    pip install hearth-*.whl "ray[data]"
    python ray_folder.py recordings transcripts --model parakeet --workers 8

Every machine must have the wheel, and see both folders under the same paths. A recording that has its transcript is
skipped, so neither a worker's death nor a second run does any file twice.
"""

import argparse
import dataclasses
import json
import os
import sys
from pathlib import Path
from typing import Any

import ray

import hearth

EXTENSIONS = {".aac", ".flac", ".m4a", ".mkv", ".mov", ".mp3", ".mp4", ".ogg", ".opus", ".wav", ".webm"}


class Transcriber:
    """Ray makes one in each worker, so each loads the model once."""

    def __init__(self, model: str, threads: int) -> None:
        self.model = hearth.SpeechModel(model, threads=threads)

    def __call__(self, job: dict[str, Any]) -> dict[str, Any]:
        output = Path(job["output"])
        # Ray runs a task again if its worker died, even if that was after the file was written.
        if output.exists():
            return {"error": ""}
        try:
            transcript = self.model.transcribe(job["input"])
        except hearth.Error as error:
            return {"error": str(error)}
        output.parent.mkdir(parents=True, exist_ok=True)
        unfinished = output.with_name(f".{output.name}.part")
        unfinished.write_text(json.dumps(dataclasses.asdict(transcript), ensure_ascii=False), "utf-8")
        unfinished.replace(output)
        print(f"worker {os.getpid()} wrote {output}", flush=True)
        return {"error": ""}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recordings", type=Path)
    parser.add_argument("transcripts", type=Path)
    parser.add_argument("--model", default="small")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--threads", type=int, default=1, help="for each worker")
    arguments = parser.parse_args()
    recordings, transcripts = arguments.recordings.resolve(), arguments.transcripts.resolve()
    if not recordings.is_dir():
        parser.error(f"{recordings} is not a folder")

    inputs = sorted(path for path in recordings.rglob("*") if path.suffix.lower() in EXTENSIONS and path.is_file())
    jobs = [{"input": str(path), "output": f"{transcripts / path.relative_to(recordings)}.json"} for path in inputs]
    jobs = [job for job in jobs if not os.path.exists(job["output"])]
    if not jobs:
        return
    # A block is the unit that Ray hands out and repeats, so each holds one recording.
    results = ray.data.from_items(jobs, override_num_blocks=len(jobs)).map(
        Transcriber,
        fn_constructor_args=(arguments.model, arguments.threads),
        compute=ray.data.ActorPoolStrategy(size=arguments.workers),
        num_cpus=arguments.threads,
        max_restarts=-1,
        max_task_retries=-1,
    )
    if errors := [row["error"] for row in results.take_all() if row["error"]]:
        sys.exit("\n".join(errors))


if __name__ == "__main__":
    main()
