"""Has ./package build the wheel's binaries, when pip builds the wheel."""

import os
import platform
import subprocess
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Binaries(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("Hearth has no editable install: CONTRIBUTING.md says how to run a checkout's package")
        self.scratch = tempfile.TemporaryDirectory()
        # pip isolates its own Python with these, and they would hide pip from the toolchain's.
        variables = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        command = [f"{self.root}/package", "--wheel", f"--wheel-binaries={self.scratch.name}"]
        subprocess.run(command, env=variables, check=True)
        build_data["force_include"][self.scratch.name] = "hearth/_installation"
        # scripts/environment.sh chooses the glibc.
        build_data.update(pure_python=False, tag=f"py3-none-manylinux_2_28_{platform.machine()}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
