"""Runs Parakeet in ONNX Runtime, in a process of its own so that its memory can be measured.

parakeet_worker.py MODEL_FOLDER THREADS SAMPLES.npy...

Prints a line of JSON for each file. The time covers the features, the encoder and the greedy search.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import onnxruntime

from parakeet_audio import parakeet_features
from recordings import Floats


class OnnxParakeet:
    def __init__(self, folder: Path, threads: int) -> None:
        def session(name: str, threads: int) -> onnxruntime.InferenceSession:
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = threads
            # Otherwise the encoder's idle threads would spin on while the search runs.
            options.add_session_config_entry("session.force_spinning_stop", "1")
            return onnxruntime.InferenceSession(folder / name, options, providers=["CPUExecutionProvider"])

        self.encoder = session("encoder.onnx", threads)
        # A step of these is too small to share among threads.
        self.predictor, self.joint = session("predictor.onnx", 1), session("joint.onnx", 1)
        self.mel_filters = np.load(folder / "mel_filters.npy")
        self.settings = json.loads((folder / "settings.json").read_text())

    def transcribe(self, audio: Floats) -> str:
        [encoded] = self.encoder.run(None, {"features": parakeet_features(audio, self.mel_filters)[None]})
        pieces = (self.settings["pieces"][token] for token in self.greedy_tokens(encoded))
        return "".join(piece for piece in pieces if not piece.startswith("<")).replace("▁", " ")

    def greedy_tokens(self, encoded: Floats) -> list[int]:
        blank, durations = self.settings["blank"], self.settings["durations"]
        zeros = np.zeros(self.settings["state_shape"], np.float32)
        prediction, hidden, cell = self.predictor.run(None, {"token": [[blank]], "hidden": zeros, "cell": zeros})
        tokens, frame, on_this_frame = [], 0, 0
        while frame < encoded.shape[1]:
            logits = self.joint.run(None, {"prediction": prediction, "frame": encoded[:, frame : frame + 1]})[0].ravel()
            token, duration = int(logits[: -len(durations)].argmax()), durations[logits[-len(durations) :].argmax()]
            if token != blank:
                tokens.append(token)
                on_this_frame += 1
                prediction, hidden, cell = self.predictor.run(
                    None, {"token": [[token]], "hidden": hidden, "cell": cell}
                )
            if duration > 0 or token == blank or on_this_frame == self.settings["max_symbols"]:
                frame, on_this_frame = frame + max(duration, 1), 0
        return tokens


def main() -> None:
    model = OnnxParakeet(Path(sys.argv[1]), int(sys.argv[2]))
    for path in sys.argv[3:]:
        audio = np.load(path)
        start = time.perf_counter()
        text = model.transcribe(audio)
        print(json.dumps({"seconds": time.perf_counter() - start, "text": text}))


if __name__ == "__main__":
    main()
