"""Runs Parakeet in other engines than Hearth, with the model warm. Converts the model for each on first use."""

import itertools
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from engines import BENCH, WARM_UP, Run, json_lines, peer_python, run_measured
from parakeet_audio import cut_at_pauses
from parakeet_ggml import write_parakeet_ggml
from parakeet_reference import parakeet_folder
from recordings import Clip, Floats, load_audio, write_wav

ONNX_PEERS = ("onnxruntime", "onnxruntime-tuned")
PARAKEET_CLI_PEERS = ("whisper.cpp-q4_0", "whisper.cpp-q8_0")


@dataclass(frozen=True)
class ParakeetPeers:
    model: str
    threads: int
    results: Path
    # Longer recordings are cut at pauses, which is not timed.
    piece_seconds: int
    # The folder with a native build's parakeet-cli and parakeet-quantize.
    whisper_cpp: Path | None = None

    def run(self, peer: str, clips: Sequence[Clip]) -> Run:
        pieces = [cut_at_pauses(load_audio(clip.path), self.piece_seconds) for clip in clips]
        run_pieces = self._run_onnx if peer in ONNX_PEERS else self._run_parakeet_cli
        with tempfile.TemporaryDirectory() as folder:
            run = run_pieces(peer, [load_audio(WARM_UP), *itertools.chain(*pieces)], Path(folder))
        spans = list(itertools.pairwise(itertools.accumulate(map(len, pieces), initial=1)))
        seconds = [sum(run.seconds[first:end]) for first, end in spans]
        return Run(seconds, [" ".join(run.texts[first:end]) for first, end in spans], run.peak_megabytes)

    def _converted_path(self, peer: str) -> Path:
        folder = self.results / f"peer-models-{Path(self.model).name}"
        folder.mkdir(parents=True, exist_ok=True)
        return folder / peer

    def _run_onnx(self, peer: str, pieces: list[Floats], scratch: Path) -> Run:
        python, model = peer_python("parakeet-peer"), self._converted_path(peer)
        if not (model / "settings.json").exists():
            flags = ["--tuned"] if peer.endswith("-tuned") else []
            command = [python, BENCH / "parakeet_onnx.py", parakeet_folder(self.model), model]
            subprocess.run([*command, *flags], stdout=sys.stderr, check=True)
        files = [scratch / f"{index}.npy" for index in range(len(pieces))]
        for file, piece in zip(files, pieces, strict=True):
            np.save(file, piece)
        # OpenBLAS's threads would spin after the mel filters' matmul, on the cores that the encoder needs.
        worker = ["env", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1", python, BENCH / "parakeet_worker.py"]
        output, _, peak = run_measured([*worker, model, self.threads, *files])
        lines = json_lines(output)
        return Run([line["seconds"] for line in lines], [line["text"] for line in lines], peak)

    def _run_parakeet_cli(self, peer: str, pieces: list[Floats], scratch: Path) -> Run:
        assert self.whisper_cpp is not None
        model = self._converted_path(peer)
        if not model.exists():
            with tempfile.TemporaryDirectory(dir=model.parent) as folder:
                floats, quantised = Path(folder, "f32.bin"), Path(folder, "quantised.bin")
                write_parakeet_ggml(parakeet_folder(self.model), floats)
                run_measured([self.whisper_cpp / "parakeet-quantize", floats, quantised, peer.split("-")[-1]])
                quantised.rename(model)
        files = [scratch / f"{index}.wav" for index in range(len(pieces))]
        for file, piece in zip(files, pieces, strict=True):
            write_wav(file, piece)
        output, log, peak = run_measured([self.whisper_cpp / "parakeet-cli", "-m", model, "-t", self.threads, *files])
        # After each file it prints the time since its start, so loading counts only towards the warm-up.
        totals = [float(milliseconds) / 1000 for milliseconds in re.findall(r"total time = *([\d.]+) ms", log)]
        if len(totals) != len(files):
            sys.exit(f"parakeet-cli failed on a file:\n{log[-2000:]}")
        return Run([end - start for start, end in itertools.pairwise([0, *totals])], output.splitlines(), peak)
