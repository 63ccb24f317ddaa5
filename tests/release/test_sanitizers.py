"""The usual tests again, on builds that check memory, arithmetic and threads."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def run_tests(build, unit_tests, *pytest_arguments):
    subprocess.run(["ctest", "--test-dir", build, "--output-on-failure", "-R", unit_tests], check=True)
    env = os.environ | {"HEARTH_BINARY": str(build / "bin/hearth")}
    subprocess.run([sys.executable, "-m", "pytest", *pytest_arguments], cwd=ROOT, env=env, check=True)


def test_addresses_and_undefined_behaviour(build_preset):
    run_tests(build_preset("sanitize", "all"), ".", "tests/serve")


def test_threads(build_preset):
    files = [f"tests/serve/test_{name}.py" for name in ("lifecycle", "model_pool", "wyoming", "realtime", "chat")]
    run_tests(build_preset("threads", "all"), "base|speech|text|api", *files)
