import os
from pathlib import Path

import pytest

from recordings import load_audio

ROOT = Path(__file__).resolve().parents[2]
# Before any test imports the package.
os.environ["HEARTH_INSTALLATION"] = str(ROOT / "build/default")


@pytest.fixture(scope="session")
def samples(kitchen):
    return load_audio(kitchen)


@pytest.fixture(scope="session")
def script_environment():
    return os.environ | {"PYTHONPATH": str(ROOT / "python")}
