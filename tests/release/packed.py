"""Makes ./package's archives, and runs them where Hearth was not built."""

import os
import re
import shlex
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

from references import model_folder

ROOT = Path(__file__).resolve().parents[2]


def need(program):
    return shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"{program} is not installed")


def packed(*flags):
    archive = Path(subprocess.check_output([ROOT / "package", *flags], text=True).strip())
    print(f"{archive.name}: {archive.stat().st_size / 1e6:.1f} MB")
    return archive


def unpacked(archive, folder):
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    [top] = folder.iterdir()
    return top


def licences_of(package):
    """The licence of each package that it lists, each of which must have its texts."""
    folder = package / "share/doc/hearth/licences"
    listed = dict(
        re.findall(r"^(\S+) \S+, (?:conda-forge's|from Debian's) .*: (.+)$", (folder / "README").read_text(), re.M)
    )
    assert [name for name in listed if not any((folder / name).glob("*"))] == []
    return listed


class BareDebian:
    """A minimal Debian 12, with a package, tiny and the example in /opt. DEBIAN_MIRROR may name a mirror."""

    def __init__(self, root, package, *debootstrap_flags):
        if os.geteuid() != 0:
            pytest.skip("debootstrap needs root")
        mirror = os.environ.get("DEBIAN_MIRROR", "").split()
        command = [need("debootstrap"), "--variant=minbase", *debootstrap_flags, "bookworm", root, *mirror]
        subprocess.run(command, check=True)
        root.chmod(0o755)
        if package:
            shutil.copytree(package, root / "opt/hearth")
        shutil.copytree(model_folder("tiny"), root / "opt/tiny")
        shutil.copy(ROOT / "examples/kitchen.flac", root / "opt")
        self.root = root

    def hearth(self, *prefix, program="/opt/hearth/bin/hearth"):
        """A script that runs the package as nobody, after `prefix`: variables, and then perhaps an emulator."""
        inside = ["/usr/bin/env", "-i", "HOME=/tmp", *prefix, program]
        enter = shlex.join([need("chroot"), "--userspec=65534:65534", str(self.root), *inside])
        command = f'mount -t proc proc {shlex.quote(str(self.root))}/proc && exec {enter} "$@"'
        script = self.root / "enter"
        script.write_text(f'#!/bin/sh\nexec unshare --mount sh -c {shlex.quote(command)} sh "$@"\n')
        script.chmod(0o755)
        return script
