"""What ./package refuses before it builds anything, and which archive the add-on takes."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def run_on(tmp_path):
    """Runs a command as on a machine of that architecture."""

    def run(machine, *command):
        uname = tmp_path / "bin/uname"
        uname.parent.mkdir(exist_ok=True)
        uname.write_text(f"#!/bin/sh\necho {machine}\n")
        uname.chmod(0o755)
        env = os.environ | {"PATH": f"{uname.parent}:{os.environ['PATH']}"}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("machine", "flags", "message"),
    [
        ("x86_64", ["--arch", "armv7"], "not 'armv7'"),
        ("x86_64", ["--arch"], "--arch needs"),
        ("x86_64", ["--kits"], "unknown argument '--kits'"),
        ("x86_64", ["--gpu", "--kit"], "choose one"),
        ("x86_64", ["--wheel", "--gpu"], "choose one"),
        ("x86_64", ["--arch=arm64", "--wheel"], "--wheel needs libraries"),
        ("x86_64", ["--arch=arm64", "--gpu"], "--gpu needs libraries"),
        ("aarch64", ["--arch", "amd64"], "x86_64 cannot be built on aarch64"),
    ],
)
def test_bad_arguments_are_named(run_on, machine, flags, message):
    result = run_on(machine, ROOT / "package", *flags)
    assert (result.returncode, result.stdout) == (2, "") and message in result.stderr


def add_archive(folder, arch):
    (folder / "arch").write_text(arch)
    with tarfile.open(folder / f"hearth-1.0-linux-{arch}.tar.gz", "w:gz") as tar:
        tar.add(folder / "arch", "top/arch")


@pytest.mark.parametrize("machine", ["x86_64", "aarch64"])
def test_the_add_on_takes_its_own_processors_package(run_on, tmp_path, machine):
    for arch in ("x86_64", "aarch64"):
        add_archive(tmp_path, arch)
    assert run_on(machine, ROOT / "packaging/home-assistant/unpack", tmp_path, tmp_path / "opt").returncode == 0
    assert (tmp_path / "opt/arch").read_text() == machine


def test_the_add_on_names_the_package_that_it_lacks(run_on, tmp_path):
    add_archive(tmp_path, "x86_64")
    result = run_on("aarch64", ROOT / "packaging/home-assistant/unpack", tmp_path, tmp_path / "opt")
    assert result.returncode == 1 and "./package --arch aarch64" in result.stderr
