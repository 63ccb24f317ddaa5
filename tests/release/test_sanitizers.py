"""The usual tests again, on builds that check memory, arithmetic and threads."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SETTINGS = {
    "LSAN_OPTIONS": f"print_suppressions=0:suppressions='{ROOT}/tests/release/leaks.txt'",
    # Otherwise OpenVINO's thread library loads its parts in a way that a sanitizer refuses.
    "TBB_ENABLE_SANITIZERS": "1",
    "HEARTH_TEST_SLOWDOWN": "10",
}


def run_tests(build, unit_tests, *pytest_arguments):
    env = os.environ | SETTINGS | {"HEARTH_BINARY": str(build / "bin/hearth")}
    subprocess.run(["ctest", "--test-dir", build, "--output-on-failure", "-R", unit_tests], env=env, check=True)
    subprocess.run([sys.executable, "-m", "pytest", *pytest_arguments], cwd=ROOT, env=env, check=True)


def test_addresses_and_undefined_behaviour(build_preset):
    # AddressSanitizer's allocator takes half as much again, and aborts when memory runs out.
    others = "not test_running_out_of_memory and not test_the_memory_budget_knows_its_size"
    run_tests(build_preset("sanitize", "all"), ".", "tests/serve", "-k", others)


def test_threads(build_preset):
    files = [f"tests/serve/test_{name}.py" for name in ("lifecycle", "model_pool", "wyoming", "realtime", "chat")]
    run_tests(build_preset("threads", "all"), "base|speech|text|api", *files)
