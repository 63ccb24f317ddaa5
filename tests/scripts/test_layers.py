"""The rule on which layer may include which."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".env/build/bin"
PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(layers CXX)
include({ROOT}/cmake/Layers.cmake)
hearth_layer(base)
hearth_layer(low)
hearth_layer(middle USES low)
hearth_layer(top USES middle)
"""


@pytest.fixture(scope="module")
def build_top(tmp_path_factory):
    """Builds a project of four layers, whose top one includes the given header."""
    folder = tmp_path_factory.mktemp("layers")
    (folder / "CMakeLists.txt").write_text(PROJECT)
    for layer in ("base", "low", "middle", "top"):
        (folder / "src" / layer).mkdir(parents=True)
        (folder / "src" / layer / "it.h").write_text('#include "low/it.h"\n' if layer == "middle" else "")
        (folder / "src" / layer / "it.cc").write_text("")
    tools = [f"-DCMAKE_CXX_COMPILER={TOOLS}/clang++", f"-DCMAKE_MAKE_PROGRAM={TOOLS}/ninja"]
    subprocess.run([TOOLS / "cmake", "-GNinja", "-S", folder, "-B", folder / "build", *tools], check=True)

    def build(header):
        (folder / "src/top/it.cc").write_text(f"#include {header}\n")
        return subprocess.run([TOOLS / "ninja", "-C", folder / "build"], capture_output=True, text=True)

    return build


@pytest.mark.parametrize("header", ['"top/it.h"', '"middle/it.h"', '"base/it.h"', "<sys/types.h>"])
def test_a_layer_includes_what_it_uses(build_top, header):
    result = build_top(header)
    assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("header", ['"low/it.h"', "<low/it.h>", '"../low/it.h"'])
def test_a_layer_cannot_reach_through_another(build_top, header):
    result = build_top(header)
    assert result.returncode != 0 and f"top may not include {header[1:-1]}" in result.stdout


def test_the_docs_give_the_layers_that_the_build_enforces():
    calls = re.findall(
        r"hearth_layer\((\S+)(?: MODULE)?(?: USES ([a-z_/ ]+))?",
        (ROOT / "CMakeLists.txt").read_text() + (ROOT / "cmake/Modules.cmake").read_text(),
    )
    built = {layer: set(uses.split()) - {"base"} for layer, uses in calls}
    built["backends/openvino"] = built["backends/ggml"] = built.pop("backends/${name}")
    section = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    rows = [line.split("|") for line in section.splitlines() if line.startswith("| `")]
    documented = {
        layer: set(re.findall(r"[a-z_/]+", row[3])) for row in rows for layer in re.findall(r"`(\S+)`", row[1])
    }
    assert documented == built
