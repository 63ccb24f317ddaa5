"""Collects the licences of the packages that come with Hearth."""

import json
import shutil
import sys
from collections.abc import Collection, Iterable
from pathlib import Path

# Their headers are compiled into the program.
HEADER_PACKAGES = ("cli11", "libboost-headers", "libhwy", "nlohmann_json", "tomlplusplus")
LICENCE_KEPT_IN = {"libfreetype6": "freetype"}
# Those of aarch64/debian.sh that are not only for the tests, as it configures them.
DEBIAN_SOURCES = {"ffmpeg": "LGPL-2.1-or-later", "libarchive": "BSD-2-Clause", "xxhash": "BSD-2-Clause"}


def copy_from_conda(environment: Path, files: Iterable[Path], names: Collection[str], folder: Path) -> list[str]:
    """For the packages that have one of the files or one of the names. Gives a line about each."""
    used = {str(file.relative_to(environment)) for file in files}
    records = [json.loads(path.read_text()) for path in sorted(environment.glob("conda-meta/*.json"))]
    packages = {record["name"]: record for record in records}
    lines = []
    for name, package in packages.items():
        if name not in names and used.isdisjoint(package["files"]):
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
    return lines


def copy_from_debian(records: Path, folder: Path) -> list[str]:
    lines = []
    for name, licence in DEBIAN_SOURCES.items():
        shutil.copytree(records / name, folder / name)
        lines.append(f"{name} {(records / name / 'version').read_text().strip()}, from Debian's source: {licence}")
    return lines


def copy_licences(files: Iterable[Path], libraries: Path, toolchain: Path, folder: Path) -> None:
    """`files` are those that the package takes from the environment `libraries`. Headers are from `toolchain`."""
    sources = ["The recipe of each of conda-forge's, at github.com/conda-forge/NAME-feedstock, names its source code."]
    if libraries == toolchain:
        packages = copy_from_conda(libraries, files, HEADER_PACKAGES, folder)
    else:
        packages = copy_from_conda(libraries, files, (), folder) + copy_from_conda(
            toolchain, (), HEADER_PACKAGES, folder
        )
        packages += copy_from_debian(libraries / "debian", folder)
        sources.append("`apt-get source NAME=VERSION` fetches each of Debian's, and NAME/recipe says how it was built.")
    title = "Hearth comes with these packages, unchanged but for their debugging symbols and how they are linked."
    (folder / "README").write_text("\n".join([title, "", *sorted(packages), "", *sources]) + "\n")
