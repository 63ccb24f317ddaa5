"""Asks Hearth's reply grammar about schemas, through tests/tools/schema_probe.cc."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any


def follow(hearth: Path, jobs: Sequence[tuple[Any, Sequence[str]]], walks: int = 0) -> list[dict[str, Any]]:
    """For each schema and its texts: {"refused"}, or which texts it "accepts" and some random "walks" under it."""
    given = json.dumps([{"schema": schema, "texts": texts, "walks": walks} for schema, texts in jobs])
    results: list[dict[str, Any]] = json.loads(
        subprocess.check_output([hearth.with_name("hearth_schema_probe")], input=given.encode())
    )
    return results
