"""The example project, built outside the checkout."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TOOLS = ROOT / ".env/build"


def transcript_of_example(folder, kitchen, *settings):
    source = shutil.copytree(ROOT / "examples/library", folder / "source")
    subprocess.run(["cmake", "-G", "Ninja", "-S", source, "-B", folder / "build", *settings], check=True)
    subprocess.run(["cmake", "--build", folder / "build", "--parallel", "2"], check=True)
    return subprocess.check_output([folder / "build/transcribe", "tiny", kitchen], text=True)


def test_against_an_installed_hearth(build_preset, tmp_path, kitchen):
    prefix = tmp_path / "prefix"
    subprocess.run(["cmake", "--install", build_preset("default", "all"), "--prefix", prefix], check=True)
    settings = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_CXX_COMPILER={TOOLS}/bin/clang++"]
    assert "kitchen lights" in transcript_of_example(tmp_path, kitchen, *settings)
    assert "openvino:cpu    usable" in subprocess.check_output([prefix / "bin/hearth", "devices"], text=True)


def test_through_fetch_content(tmp_path, kitchen):
    settings = [f"-DCMAKE_PREFIX_PATH={TOOLS}", f"-DCMAKE_CXX_COMPILER={TOOLS}/bin/clang++"]
    assert "kitchen lights" in transcript_of_example(
        tmp_path, kitchen, f"-DHEARTH_REPOSITORY={ROOT.as_uri()}", *settings
    )
