"""./run on a copy of the scripts, with stand-ins for the installer, the build tools and the program."""

import functools
import hashlib
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from http.server import SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from support.loopback import serving

ROOT = Path(__file__).resolve().parents[2]
SYSTEM_TOOLS = "bash cat chmod cp curl dirname find flock mkdir mv nproc realpath rm sed sha256sum sleep touch"

# Each set-up tool prints to standard output and drains standard input, as the real ones may.
INSTALLER = """
echo "install ${0##*/} ${6#"$CHECKOUT/"}" >>"$LOG"
echo installing; cat >/dev/null; sleep 0.1
[[ "$1 $3 $5" == "env --prefix --file" && ( $2 == create && ! -e $4 || $2 == update && -e $4 ) ]] || exit 9
mkdir -p "$4/conda-meta"; touch "$4/conda-meta/clang.json"
[[ -z ${REPLACE_PACKAGE:-} ]] || mv "$4/conda-meta/clang.json" "$4/conda-meta/newer.json"
if [[ -n ${CONDA_PKGS_DIRS:-} ]]; then
  mkdir -p "$CONDA_PKGS_DIRS/clang/info/licenses"
  touch "$CONDA_PKGS_DIRS"/{clang.conda,clang/program,clang/info/licenses/LICENSE}
fi
mkdir -p "$4/bin"
[[ -z ${FAIL_INSTALL:-} ]] || exit 1
cp "$FAKES/cmake" "$FAKES/ninja" "$4/bin"
"""
CMAKE = """
echo configure "$5" >>"$LOG"; echo configuring
mkdir -p "$2/build/default/bin"; echo >"$2/build/default/build.ninja"
"""
NINJA = """
cat >/dev/null
[[ -z ${FAIL_BUILD:-} ]] || { echo "error: expected ';'"; exit 1; }
[[ $CHECKOUT/src -nt $2/bin/hearth ]] || { echo "ninja: no work to do."; exit; }
echo "build $5" >>"$LOG"; echo compiling; sleep 0.1; cp "$FAKES/hearth" "$2/bin"
"""
PROGRAM = 'printf "%s|" "$PWD" "$@" "$(cat)"; exit "${STATUS:-0}"'
FIRST_RUN = ["install micromamba environment.yml", "configure -DHEARTH_LEAN=ON", "build hearth"]
DEVICES = ["install micromamba scripts/extras/devices.yml", "configure -DHEARTH_LEAN=OFF"]


def write_script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{body}\n")
    path.chmod(0o755)


class Machine:
    """A checkout, and a PATH that has basic tools and no installer."""

    def __init__(self, folder):
        self.folder = folder
        self.checkout = folder / "my checkout"
        self.bin = folder / "bin"
        self.log = folder / "log"
        self.variables = {"PATH": self.bin, "LOG": self.log, "FAKES": folder / "fakes"}
        shutil.copytree(ROOT / "scripts", self.checkout / "scripts")
        for name in ["cmake", "include", "src", "web"]:
            (self.checkout / name).mkdir()
        for name in ["run", "environment.yml", "CMakeLists.txt", "CMakePresets.json"]:
            shutil.copy(ROOT / name, self.checkout)
        for name, body in {"cmake": CMAKE, "ninja": NINJA, "hearth": PROGRAM}.items():
            write_script(folder / "fakes" / name, body)
        write_script(self.bin / "uname", 'echo "${PLATFORM:-Linux x86_64}"')
        for name in SYSTEM_TOOLS.split():
            (self.bin / name).symlink_to(shutil.which(name))

    def run(self, *args, input="", **variables):
        command = [Path(self.checkout.name) / "run", *args]
        env = self.variables | {"CHECKOUT": self.checkout} | variables
        return subprocess.run(command, cwd=self.folder, env=env, input=input, capture_output=True, text=True)

    def take_steps(self):
        """What was installed and built since the last call."""
        steps = self.log.read_text().splitlines() if self.log.exists() else []
        self.log.unlink(missing_ok=True)
        return steps


class QuietFiles(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass

    def translate_path(self, path):
        return os.path.join(self.directory, path.rsplit("/", 1)[1])


@pytest.fixture
def release(tmp_path):
    """The folder of a micromamba release."""
    folder = tmp_path / "release"
    for platform in ["linux-64", "linux-aarch64"]:
        binary = folder / f"micromamba-{platform}"
        write_script(binary, f"{INSTALLER}\necho {platform} >>$LOG")
        binary.with_suffix(".sha256").write_text(hashlib.sha256(binary.read_bytes()).hexdigest())
    return folder


@pytest.fixture
def bare_machine(tmp_path, release):
    machine = Machine(tmp_path)
    with serving(functools.partial(QuietFiles, directory=release)) as url:
        machine.variables["HEARTH_MICROMAMBA_URL"] = url
        yield machine


@pytest.fixture
def machine(bare_machine):
    write_script(bare_machine.bin / "micromamba", INSTALLER)
    return bare_machine


def test_first_run_leaves_folder_arguments_streams_and_status_to_the_program(machine):
    result = machine.run("a b.wav", "", "-", input="audio", STATUS="2")
    assert (result.returncode, result.stdout) == (2, f"{machine.folder}|a b.wav||-|audio|")
    assert "installing" in result.stderr and "compiling" in result.stderr
    assert machine.take_steps() == FIRST_RUN


def test_second_run_is_silent_and_does_nothing(machine):
    machine.run()
    machine.take_steps()
    result = machine.run(FAIL_BUILD="1")
    assert (result.returncode, result.stderr, machine.take_steps()) == (0, "", [])


def test_only_the_licences_are_kept_of_the_downloads(machine):
    machine.run()
    assert [file.name for file in (machine.checkout / ".env/build-packages").rglob("*") if file.is_file()] == [
        "LICENSE"
    ]


@pytest.mark.parametrize(
    ("arguments", "variables"),
    [
        (["devices"], {}),
        (["bench", "--check"], {}),
        (["transcribe", "--device", "vulkan", "a.wav"], {}),
        (["transcribe", "--device=openvino:cpu", "a.wav"], {}),
        (["chat", "-m", "Model.GGUF"], {}),
        (["serve", "--config=a.toml"], {}),
        (["serve"], {"HEARTH_DEVICE": "vulkan"}),
        (["transcribe", "a.wav"], {"HEARTH_ISA": "sse2"}),
    ],
)
def test_the_other_devices_are_installed_once_they_are_wanted(machine, arguments, variables):
    machine.run("transcribe", "--device", "cpu", "devices")
    assert machine.take_steps() == FIRST_RUN
    for _ in range(2):
        assert machine.run(*arguments, **variables).returncode == 0
    assert machine.take_steps() == DEVICES


def test_a_package_that_the_devices_replace_has_everything_built_again(machine):
    machine.run()
    machine.run("devices", REPLACE_PACKAGE="1")
    assert machine.take_steps() == [*FIRST_RUN, *DEVICES, "build hearth"]


@pytest.mark.parametrize("installer", ["mamba", "conda"])
def test_other_installers_on_path_are_used(bare_machine, installer):
    write_script(bare_machine.bin / installer, INSTALLER)
    assert bare_machine.run().returncode == 0
    assert bare_machine.take_steps()[0] == f"install {installer} environment.yml"


def test_runs_started_together_set_up_once(machine):
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda _: machine.run().returncode, range(3))) == [0, 0, 0]
    assert machine.take_steps() == FIRST_RUN


def test_interrupted_install_is_redone(machine):
    result = machine.run(FAIL_INSTALL="1")
    assert result.returncode == 1 and "could not install" in result.stderr
    machine.take_steps()
    assert machine.run().returncode == 0
    assert machine.take_steps() == FIRST_RUN


def test_changed_package_list_redoes_environment_and_build(machine):
    machine.run()
    (machine.checkout / "environment.yml").write_text("dependencies: [ninja]")
    machine.run()
    assert machine.take_steps() == FIRST_RUN * 2


def test_moved_checkout_is_set_up_again(machine):
    machine.run()
    machine.checkout = machine.checkout.rename(machine.folder / "moved")
    machine.run()
    assert machine.take_steps() == FIRST_RUN * 2


def test_linked_environment_is_never_deleted(machine):
    shared = machine.folder / "shared"
    shared.mkdir()
    (machine.checkout / ".env").symlink_to(shared)
    assert machine.run().returncode == 0
    (machine.checkout / "environment.yml").write_text("dependencies: [ninja]")
    result = machine.run()
    assert result.returncode == 1 and ".env is a link" in result.stderr
    assert (shared / "build/bin/ninja").exists()


def test_failed_build_does_not_run_the_old_program(machine):
    machine.run()
    (machine.checkout / "src/new.cc").touch()
    for _ in range(2):
        result = machine.run(FAIL_BUILD="1")
        assert (result.returncode, result.stdout) == (1, "")
        assert "expected ';'" in result.stderr


def test_changed_source_is_built(machine):
    machine.run()
    (machine.checkout / "src/new.cc").touch()
    machine.run()
    assert machine.take_steps() == [*FIRST_RUN, "build hearth"]


@pytest.mark.parametrize(("platform", "asset"), [("Linux x86_64", "linux-64"), ("Linux aarch64", "linux-aarch64")])
def test_micromamba_is_fetched_for_the_platform(bare_machine, platform, asset):
    result = bare_machine.run(PLATFORM=platform)
    assert (result.returncode, result.stdout) == (0, f"{bare_machine.folder}||")
    assert bare_machine.take_steps()[1] == asset


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("micromamba-linux-64", '#!/bin/sh\necho damaged >>"$LOG"', "does not have the SHA-256"),
        ("micromamba-linux-64.sha256", "", "does not have the SHA-256"),
        ("micromamba-linux-64.sha256", None, "cannot fetch"),
        ("micromamba-linux-64", None, "cannot fetch"),
    ],
)
def test_unverified_micromamba_is_neither_run_nor_kept(bare_machine, release, name, content, message):
    (release / name).unlink()
    if content is not None:
        (release / name).write_text(content)
    result = bare_machine.run()
    assert result.returncode == 1 and message in result.stderr
    assert bare_machine.take_steps() == []
    assert list((bare_machine.checkout / ".env").glob("micromamba*")) == []


def test_other_platforms_are_named(bare_machine):
    result = bare_machine.run(PLATFORM="Linux riscv64")
    assert result.returncode == 1 and "riscv64" in result.stderr
