"""Results kept on disk, one file per clip, so that no run is repeated and an interrupted one carries on."""

import hashlib
import io
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from recordings import Clip, Floats

ROOT = Path(__file__).resolve().parent.parent
DEFAULT_RESULTS = ROOT / "build/results"


def write_whole(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    temporary.write_bytes(content)
    temporary.replace(path)


class Results:
    """What one program gives for one model. `settings` holds everything else that the results depend on."""

    def __init__(self, root: Path, program: str, model: str, settings: dict[str, Any]) -> None:
        key = json.dumps({"model": model, **settings}, sort_keys=True, indent=1).encode()
        self.folder = root / f"{program}-{Path(model).name}-{hashlib.sha256(key).hexdigest()[:12]}"
        write_whole(self.folder / "settings.json", key)

    def has(self, clip: Clip) -> bool:
        return self._json_path(clip).exists()

    def load(self, clip: Clip) -> Any:
        return json.loads(self._json_path(clip).read_bytes())

    def store(self, clip: Clip, value: Any) -> None:
        write_whole(self._json_path(clip), json.dumps(value).encode())

    def value(self, clip: Clip, compute: Callable[[Clip], Any]) -> Any:
        if not self.has(clip):
            self.store(clip, compute(clip))
        return self.load(clip)

    def array(self, clip: Clip, compute: Callable[[Clip], Floats]) -> Floats:
        path = self.folder / f"{clip.name}.npy"
        if not path.exists():
            content = io.BytesIO()
            np.save(content, compute(clip))
            write_whole(path, content.getvalue())
        array: Floats = np.load(path)
        return array

    def _json_path(self, clip: Clip) -> Path:
        return self.folder / f"{clip.name}.json"
