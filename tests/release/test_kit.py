"""What ./package --kit makes, on a machine that has at most a Vulkan driver."""

import subprocess

import pytest

from release.packed import BareDebian, licences_of, packed, unpacked


@pytest.fixture(scope="module")
def archive():
    return packed("--kit")


@pytest.fixture(scope="module")
def kit(archive, tmp_path_factory):
    return unpacked(archive, tmp_path_factory.mktemp("a kit"))


def test_it_is_under_55_mb(archive):
    assert archive.stat().st_size < 55e6


def test_it_has_only_the_vulkan_module_and_its_licences(kit):
    assert [module.name for module in (kit / "lib/hearth").iterdir()] == ["ggml.so"]
    assert {"llama.cpp", "libvulkan-loader"} < licences_of(kit).keys()


def test_it_starts_with_no_driver(kit, tmp_path):
    hearth = BareDebian(tmp_path, kit).hearth()
    devices = subprocess.check_output([hearth, "devices"], text=True)
    assert "ggml:cpu" in devices and "llvmpipe" not in devices


def test_it_finds_mesas_software_driver_with_its_own_loader(kit, tmp_path):
    debian = BareDebian(tmp_path, kit, "--include=mesa-vulkan-drivers")
    for loader in list(tmp_path.glob("usr/lib/*/libvulkan.so*")):
        loader.unlink()
    # ggml takes a software device only when it is named.
    hearth = debian.hearth("VK_DRIVER_FILES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json", "GGML_VK_VISIBLE_DEVICES=0")
    assert "llvmpipe" in subprocess.check_output([hearth, "devices"], text=True)
    command = [hearth, "transcribe", "-m", "/opt/tiny", "--device", "vulkan", "/opt/kitchen.flac"]
    assert "kitchen lights" in subprocess.check_output(command, text=True)
