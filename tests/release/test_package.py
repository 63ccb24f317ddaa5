"""What ./package makes, where Hearth was not built."""

import json
import os
import subprocess
import sys

import pytest

from release.packed import ROOT, BareDebian, licences_of, need, packed, unpacked
from served import serve, wait_for


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return unpacked(packed(), tmp_path_factory.mktemp("a package"))


@pytest.fixture(scope="module")
def debian(tmp_path_factory, package):
    return BareDebian(tmp_path_factory.mktemp("debian"), package).hearth()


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
    assert {"ffmpeg", "libcurl", "nlohmann_json"} < licences_of(package).keys()


def test_the_gpu_package_runs_its_modules_from_its_own_libraries(tmp_path, kitchen):
    program = unpacked(packed("--gpu"), tmp_path) / "bin/hearth"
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
