"""Runs clang-tidy on every file of a finished Ninja build, except those that passed with the same inputs."""

import argparse
import functools
import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SETTINGS = Path(__file__).resolve().parent.parent / ".clang-tidy"


@functools.cache
def file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def fingerprint(unit: dict[str, str], tools: Path, build: Path) -> str:
    """Covers the linter, its settings, the compiler's flags, the source and every header that it includes."""
    target = str((build / unit["output"]).relative_to(build))
    report = subprocess.check_output([tools / "ninja", "-t", "deps", target], cwd=build, text=True)
    sources = [build / line.strip() for line in report.splitlines() if line.startswith(" ")]
    if not sources:
        sys.exit(f"{unit['file']}: not built yet, so its headers are unknown")
    digest = hashlib.sha256(unit["command"].encode())
    for path in [tools / "clang-tidy", SETTINGS, *sources]:
        digest.update(file_digest(path))
    return digest.hexdigest()


def passes(unit: dict[str, str], tools: Path, build: Path) -> bool:
    record = build / "tidy" / fingerprint(unit, tools, build)
    if record.exists():
        return True
    result = subprocess.run(
        [tools / "clang-tidy", "--quiet", "-p", build, unit["file"]], capture_output=True, text=True, errors="replace"
    )
    if result.returncode != 0:
        print(f"{unit['file']} failed:\n{result.stdout}{result.stderr}", flush=True)
        return False
    record.parent.mkdir(exist_ok=True)
    record.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with compile_commands.json")
    parser.add_argument("--tools", type=Path, required=True, help="the folder with clang-tidy and ninja")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    build, tools = arguments.build.resolve(), arguments.tools.resolve()

    units = json.loads((build / "compile_commands.json").read_text())
    with ThreadPoolExecutor(arguments.jobs) as pool:
        results = list(pool.map(lambda unit: passes(unit, tools, build), units))
    print(f"{sum(results)} of {len(results)} files pass clang-tidy")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
