import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def build_preset():
    """Builds one of the presets, or some targets of it, and gives its folder."""

    def build(name, *targets):
        subprocess.run(["cmake", "--preset", name], cwd=ROOT, check=True)
        jobs = ["--parallel", str(len(os.sched_getaffinity(0)))]
        subprocess.run(["cmake", "--build", "--preset", name, *jobs, "--target", *targets], cwd=ROOT, check=True)
        return ROOT / "build" / name

    return build
