"""Packs the built program with the libraries that it takes from its environment, and with their licences."""

import argparse
import lzma
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from licences import copy_licences
from private_libraries import make_private

ROOT = Path(__file__).resolve().parent.parent
# The files of lib/hearth that each kind of archive has.
MODULES = {"plain": None, "gpu": "*.so", "kit": "ggml.so", "wheel": None}
# These come with a device's driver.
DRIVER_LIBRARIES = {"libOpenCL.so.1"}
# The program loads it only for some types of GGUF weights, so ldd does not list it.
GGML_DECODERS = "libggml-base.so.0"
CERTIFICATES = "ssl/cacert.pem"
# Intel's licence allows only unchanged copies of these.
UNSTRIPPED = "libmkl_*"


@dataclass(frozen=True)
class Target:
    """The kind of machine that the package is for."""

    architecture: str
    # The environment that holds its libraries.
    environment: Path
    # What runs its programs here, if this machine cannot.
    emulator: tuple[str, ...] = ()

    def run(self, program: Path, *arguments: str) -> str:
        return subprocess.check_output([*self.emulator, program, *arguments], text=True)

    def ldd(self, file: Path) -> str:
        command = [*self.emulator, "-E", "LD_TRACE_LOADED_OBJECTS=1"] if self.emulator else ["ldd"]
        return subprocess.check_output([*command, file], text=True)


def arm_target(environment: Path) -> Target:
    sysroot = environment / "aarch64-conda-linux-gnu/sysroot"
    return Target("aarch64", environment, ("qemu-aarch64", "-L", str(sysroot)))


def libraries_of(files: Iterable[Path], target: Target) -> dict[str, Path]:
    """By the names under which they are loaded. The rest, which is the C library, comes from the system."""
    listing = "".join(map(target.ldd, files))
    if missing := set(re.findall(r"(\S+) => not found", listing)) - DRIVER_LIBRARIES:
        sys.exit(f"cannot find {', '.join(sorted(missing))}")
    found = {name: Path(path).resolve() for name, path in re.findall(r"^\t(\S+) => (.+) \(0x", listing, re.MULTILINE)}
    return {name: path for name, path in found.items() if path.is_relative_to(target.environment)}


def copy_binary(source: Path, copy: Path, libraries: str) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, copy)
    if not copy.match(UNSTRIPPED):
        subprocess.run(["llvm-strip", "--strip-unneeded", copy], check=True)
    searched = subprocess.check_output(["patchelf", "--print-rpath", copy], text=True).strip()
    if searched not in ("", libraries, f"{libraries}/."):
        subprocess.run(["patchelf", "--set-rpath", libraries, copy], check=True)


def lay_out(top: Path, build: Path, toolchain: Path, target: Target, kind: str) -> None:
    program = build / "bin/hearth"
    pattern = MODULES[kind]
    modules = sorted((build / "lib/hearth").glob(pattern)) if pattern else []
    if pattern and not modules:
        sys.exit(f"--{kind} needs {build}/lib/hearth/{pattern}, which was not built")
    libraries = libraries_of([program, *modules], target)
    if target.emulator:
        print(f"There is no {GGML_DECODERS} for Arm, so this package refuses the rarer GGUF types.", file=sys.stderr)
    else:
        libraries[GGML_DECODERS] = (target.environment / "lib" / GGML_DECODERS).resolve()
    for runtime in [path for name, path in libraries.items() if name.startswith("libopenvino.")]:
        # It finds these beside itself, by their names.
        plugins = [*runtime.parent.glob("libopenvino_intel_*_plugin.so"), *runtime.parent.glob("libopenvino_ir_*")]
        libraries = libraries_of(plugins, target) | libraries | {plugin.name: plugin for plugin in plugins}
        [metadata] = runtime.parents[2].glob("openvino-*.dist-info")
        shutil.copytree(metadata / "licenses", top / "share/doc/hearth/licences/openvino")

    copy_binary(program, top / "bin/hearth", "$ORIGIN/../lib")
    for module in modules:
        copy_binary(module, top / "lib/hearth" / module.name, "$ORIGIN/..")
    for name, path in libraries.items():
        copy_binary(path, top / "lib" / name, "$ORIGIN")

    shutil.copytree(ROOT / "packaging", top / "share/hearth")
    certificates = target.environment / CERTIFICATES
    shutil.copy(certificates, top / "share/hearth")
    documents = top / "share/doc/hearth"
    shutil.copytree(ROOT / "docs", documents / "docs")
    for name in ("README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, documents)
    copy_licences([*libraries.values(), certificates], target.environment, toolchain, documents / "licences")
    completion = top / "share/bash-completion/completions/hearth"
    completion.parent.mkdir(parents=True)
    completion.write_text(target.run(top / "bin/hearth", "completion", "bash"))


def add_library(top: Path, build: Path) -> None:
    """What the Python package loads."""
    library = top / "lib/libhearth.so"
    copy_binary(build / "lib/libhearth.so", library, "$ORIGIN")
    for header in ("include/hearth/hearth.h", "include/c_api/unstable.h"):
        (top / header).parent.mkdir(parents=True)
        shutil.copy(build / header, top / header)
    make_private(top / "lib", [top / "bin/hearth"], keep_names={library.name, GGML_DECODERS})


def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry.replace(uid=0, gid=0, uname="root", gname="root", mode=mode, deep=False)


def write_archive(top: Path, archive: Path) -> None:
    if archive.suffix == ".gz":
        with tarfile.open(archive, "w:gz", compresslevel=6) as tar:
            tar.add(top, top.name, filter=owned_by_root)
        return
    # The first filter makes calls to one function look alike, so that machine code packs better.
    filters = [{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 6, "dict_size": 64 << 20}]
    with lzma.open(archive, "wb", filters=filters) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(top, top.name, filter=owned_by_root)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder with bin/hearth")
    parser.add_argument("toolchain", type=Path, help="the environment that built it")
    parser.add_argument("--kind", choices=MODULES, default="plain")
    parser.add_argument("--arm-libraries", type=Path, help="for a program that was cross-compiled, their environment")
    parser.add_argument("--into", type=Path, help="for a wheel, the folder to fill instead of an archive")
    arguments = parser.parse_args()
    build, toolchain, kind = arguments.build, arguments.toolchain.resolve(), arguments.kind
    arm = arguments.arm_libraries
    target = arm_target(arm.resolve()) if arm else Target(platform.machine(), toolchain)
    if kind == "wheel":
        lay_out(arguments.into, build, toolchain, target, kind)
        add_library(arguments.into, build)
        return

    version = target.run(build / "bin/hearth", "--version").split()[1]
    name = f"hearth-{version}-linux-{target.architecture}{'' if kind == 'plain' else f'-{kind}'}"
    archive = ROOT / "dist" / f"{name}.tar.{'xz' if kind == 'kit' else 'gz'}"
    archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        top, unfinished = Path(scratch, name), Path(scratch, archive.name)
        lay_out(top, build, toolchain, target, kind)
        write_archive(top, unfinished)
        unfinished.replace(archive)
    print(archive)


if __name__ == "__main__":
    main()
