"""What ./package makes, where Hearth was not built."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from references import model_folder
from served import serve, wait_for

ROOT = Path(__file__).resolve().parents[2]


def need(program):
    return shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"{program} is not installed")


def unpacked(folder, *flags):
    archive = Path(subprocess.check_output([ROOT / "package", *flags], text=True).strip())
    with tarfile.open(archive) as tar:
        tar.extractall(folder, filter="data")
    [top] = folder.iterdir()
    print(f"{archive.name}: {archive.stat().st_size / 1e6:.0f} MB")
    return top


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return unpacked(tmp_path_factory.mktemp("a package"))


@pytest.fixture(scope="module")
def debian(tmp_path_factory, package, kitchen):
    """A script that runs the package as nobody, in a bare Debian root. DEBIAN_MIRROR may name a mirror."""
    if os.geteuid() != 0:
        pytest.skip("debootstrap needs root")
    root = tmp_path_factory.mktemp("debian")
    mirror = os.environ.get("DEBIAN_MIRROR", "").split()
    subprocess.run([need("debootstrap"), "--variant=minbase", "bookworm", root, *mirror], check=True)
    root.chmod(0o755)
    shutil.copytree(package, root / "opt/hearth")
    shutil.copytree(model_folder("tiny"), root / "opt/tiny")
    shutil.copy(kitchen, root / "opt")
    script = root / "enter"
    enter = f"mount -t proc proc {root}/proc && exec {need('chroot')} --userspec=65534:65534 {root}"
    command = f'{enter} /usr/bin/env -i HOME=/tmp /opt/hearth/bin/hearth "$@"'
    script.write_text(f"#!/bin/sh\nexec unshare --mount sh -c '{command}' sh \"$@\"\n")
    script.chmod(0o755)
    return script


def test_it_transcribes_and_serves_in_a_bare_debian(debian, kitchen):
    assert "kitchen lights" in subprocess.check_output(
        [debian, "transcribe", "-m", "/opt/tiny", "/opt/kitchen.flac"], text=True
    )
    with serve(debian, ["-m", "/opt/tiny"]) as server:
        assert "kitchen lights" in server.upload(kitchen.read_bytes()).json["text"] and server.get("/").status == 200


@pytest.mark.parametrize(("processor", "instruction_set"), [("Nehalem", "sse"), ("Haswell", "avx2")])
def test_it_transcribes_on_an_older_processor(package, kitchen, processor, instruction_set):
    command = [need("qemu-x86_64"), "-cpu", processor, package / "bin/hearth", "transcribe", "-m", "tiny", kitchen]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert f"using cpu ({instruction_set}" in result.stderr and "kitchen lights" in result.stdout


def test_every_library_has_its_licence(package):
    folder = package / "share/doc/hearth/licences"
    names = [line.split()[0] for line in (folder / "README").read_text().splitlines() if "conda-forge's build" in line]
    assert {"ffmpeg", "libcurl", "nlohmann_json"} < set(names)
    assert [name for name in names if not any((folder / name).glob("*"))] == []


def test_the_gpu_package_runs_its_modules_from_its_own_libraries(tmp_path, kitchen):
    program = unpacked(tmp_path, "--gpu") / "bin/hearth"
    for device in ("openvino:cpu", "vulkan"):
        command = [program, "transcribe", "-m", "tiny", "--device", device, kitchen]
        result = subprocess.run(command, env=os.environ | {"LD_DEBUG": "files"}, capture_output=True, text=True)
        assert "kitchen lights" in result.stdout and f"calling init: {ROOT}/.env/build" not in result.stderr


def test_the_add_on_passes_its_options_on_as_text(package, tmp_path):
    (tmp_path / "hearth").write_text(f"#!{sys.executable}\nimport json, sys; print(json.dumps(sys.argv[1:]))")
    (tmp_path / "hearth").chmod(0o755)
    options = {"model": "tiny", "language": "auto", "names": ["Küche", "$(date) --port 1"], "wyoming_port": 0}
    (tmp_path / "options.json").write_text(json.dumps(options))
    command = [package / "share/hearth/home-assistant/start", tmp_path / "options.json"]
    flags = json.loads(subprocess.check_output(command, env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}))
    assert flags[:3] == ["serve", "--wyoming-host", "0.0.0.0"] and flags[-1] == "--name=$(date) --port 1"
    with serve(package / "bin/hearth", [flag for flag in flags[3:] if "wyoming" not in flag]) as server:
        assert wait_for(server.loaded_models) == ["Whisper-Tiny"]


def test_the_add_on_takes_its_token_from_the_supervisor(package, tmp_path):
    (tmp_path / "hearth").write_text('#!/bin/sh\necho "$HEARTH_HOME_ASSISTANT_TOKEN" "$@"')
    (tmp_path / "hearth").chmod(0o755)
    (tmp_path / "options.json").write_text('{"model": "tiny", "language": "en", "names": [], "wyoming_port": 0}')
    command = [package / "share/hearth/home-assistant/start", tmp_path / "options.json"]
    env = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SUPERVISOR_TOKEN": "secret"}
    token, *flags = subprocess.check_output(command, env=env, text=True).split()
    assert token == "secret" and "--home-assistant=http://supervisor/core" in flags and "secret" not in "".join(flags)


def test_systemd_accepts_the_unit(package, tmp_path):
    unit = tmp_path / "hearth.service"
    text = (package / "share/hearth/hearth.service").read_text()
    unit.write_text(text.replace("/opt/hearth/bin/hearth", f'"{package}/bin/hearth"'))
    result = subprocess.run([need("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert result.returncode == 0 and "hearth.service" not in result.stderr
