"""Packs the built program with the libraries that it takes from its environment, and with their licences."""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Their headers are compiled into the program.
HEADER_PACKAGES = ("cli11", "cpp-httplib", "nlohmann_json", "tomlplusplus")
LICENCE_KEPT_IN = {"libfreetype6": "freetype"}
# These come with a device's driver.
DRIVER_LIBRARIES = {"libOpenCL.so.1"}
# The program loads it only for some types of GGUF weights, so ldd does not list it.
GGML_DECODERS = "libggml-base.so.0"
CERTIFICATES = "ssl/cacert.pem"


def libraries_of(files: Iterable[Path], environment: Path) -> dict[str, Path]:
    """By the names under which they are loaded. The rest, which is the C library, comes from the system."""
    listing = subprocess.check_output(["ldd", *files], text=True)
    if missing := set(re.findall(r"(\S+) => not found", listing)) - DRIVER_LIBRARIES:
        sys.exit(f"cannot find {', '.join(sorted(missing))}")
    found = {name: Path(path).resolve() for name, path in re.findall(r"^\t(\S+) => (.+) \(0x", listing, re.MULTILINE)}
    return {name: path for name, path in found.items() if path.is_relative_to(environment)}


def copy_binary(source: Path, target: Path, libraries: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)
    # Most have been stripped and patched already, and not every tool can then rewrite them.
    if target.name in ("hearth", "libstdc++.so.6"):
        subprocess.run(["strip", "--strip-unneeded", target], check=True)
    searched = subprocess.check_output(["patchelf", "--print-rpath", target], text=True).strip()
    if searched not in ("", libraries, f"{libraries}/."):
        subprocess.run(["patchelf", "--set-rpath", libraries, target], check=True)


def copy_licences(files: Iterable[Path], environment: Path, folder: Path) -> None:
    used = {str(file.relative_to(environment)) for file in files}
    lines = ["Hearth comes with these packages, unchanged but for where they look for libraries.", ""]
    records = [json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))]
    packages = {record["name"]: record for record in records}
    for name, package in packages.items():
        if name not in HEADER_PACKAGES and used.isdisjoint(package["files"]):
            continue
        lines.append(f"{name} {package['version']}, conda-forge's build {package['build']}: {package.get('license')}")
        texts = Path(packages[LICENCE_KEPT_IN.get(name, name)]["extracted_package_dir"]) / "info/licenses"
        if not texts.parent.is_dir():
            sys.exit(f"the licence of {name} has left the installer's cache: delete {environment}, and run this again")
        if texts.is_dir():
            shutil.copytree(texts, folder / name)
        for file in package["files"]:
            if file.startswith("share/licenses/"):
                (folder / name).mkdir(exist_ok=True)
                shutil.copy(environment / file, folder / name)
    lines += ["", "The recipe of each, at github.com/conda-forge/NAME-feedstock, names its source code."]
    (folder / "README").write_text("\n".join(lines) + "\n")


def lay_out(top: Path, build: Path, environment: Path, with_gpu: bool) -> None:
    program = build / "bin/hearth"
    modules = sorted(build.glob("lib/hearth/*.so")) if with_gpu else []
    libraries = libraries_of([program, *modules], environment)
    libraries[GGML_DECODERS] = (environment / "lib" / GGML_DECODERS).resolve()
    for runtime in [path for name, path in libraries.items() if name.startswith("libopenvino.")]:
        # It finds these beside itself, by their names.
        plugins = [*runtime.parent.glob("libopenvino_intel_*_plugin.so"), *runtime.parent.glob("libopenvino_ir_*")]
        libraries = libraries_of(plugins, environment) | libraries | {plugin.name: plugin for plugin in plugins}
        [metadata] = runtime.parents[2].glob("openvino-*.dist-info")
        shutil.copytree(metadata / "licenses", top / "share/doc/hearth/licences/openvino")

    copy_binary(program, top / "bin/hearth", "$ORIGIN/../lib")
    for module in modules:
        copy_binary(module, top / "lib/hearth" / module.name, "$ORIGIN/..")
    for name, path in libraries.items():
        copy_binary(path, top / "lib" / name, "$ORIGIN")

    shutil.copytree(ROOT / "packaging", top / "share/hearth")
    shutil.copy(environment / CERTIFICATES, top / "share/hearth")
    documents = top / "share/doc/hearth"
    shutil.copytree(ROOT / "docs", documents / "docs")
    for name in ("README.md", "LICENSE", "NOTICE"):
        shutil.copy(ROOT / name, documents)
    copy_licences([*libraries.values(), environment / CERTIFICATES], environment, documents / "licences")
    completion = top / "share/bash-completion/completions/hearth"
    completion.parent.mkdir(parents=True)
    completion.write_bytes(subprocess.check_output([top / "bin/hearth", "completion", "bash"]))


def owned_by_root(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    mode = 0o755 if entry.mode & 0o100 else 0o644
    return entry.replace(uid=0, gid=0, uname="root", gname="root", mode=mode, deep=False)


def main() -> None:
    parser = argparse.ArgumentParser(prog="package", usage="package [--gpu]", description=__doc__)
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("environment", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--gpu", action="store_true", help="add the OpenVINO and Vulkan modules")
    arguments = parser.parse_args()
    version = subprocess.check_output([arguments.build / "bin/hearth", "--version"], text=True).split()[1]
    name = f"hearth-{version}-linux-{platform.machine()}{'-gpu' * arguments.gpu}"
    archive = ROOT / "dist" / f"{name}.tar.gz"
    archive.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        top, unfinished = Path(scratch, name), Path(scratch, archive.name)
        lay_out(top, arguments.build, arguments.environment.resolve(), arguments.gpu)
        with tarfile.open(unfinished, "w:gz", compresslevel=6) as tar:
            tar.add(top, name, filter=owned_by_root)
        unfinished.replace(archive)
    print(archive)


if __name__ == "__main__":
    main()
