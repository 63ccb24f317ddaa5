"""The build for Arm, under QEMU. That shows what it computes, but nothing about its speed."""

import os
import re
import shutil
import subprocess

import pytest

from release.packed import ROOT, BareDebian, licences_of, need, packed, unpacked
from served import serve

# A Raspberry Pi 4's, a Pi 5's and one with every extension, and the instruction set that each should get.
PROCESSORS = {"cortex-a72": "neon", "cortex-a76": "neon-dot", "max": "neon-i8mm"}
SYSROOT = ROOT / ".env/aarch64/aarch64-conda-linux-gnu/sysroot"
GLIBC = {"libc.so.6", "libdl.so.2", "libm.so.6", "libpthread.so.0", "libresolv.so.2", "librt.so.1"}
PI_5_PAGE_BYTES = 16384


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    need("qemu-aarch64")
    return unpacked(packed("--arch", "aarch64"), tmp_path_factory.mktemp("for arm"))


@pytest.fixture(scope="module")
def binaries(package):
    return [package / "bin/hearth", *(package / "lib").iterdir()]


@pytest.fixture(scope="module")
def debian(tmp_path_factory, package):
    """Debian for Arm, on which Raspberry Pi OS bookworm is built. QEMU and its own libraries are copied in."""
    debian = BareDebian(tmp_path_factory.mktemp("debian"), package, "--arch=arm64", "--foreign")
    for program in (need("qemu-aarch64"), need("env")):
        libraries = re.findall(r"(/\S+) \(0x", subprocess.run(["ldd", program], capture_output=True, text=True).stdout)
        for library in libraries:
            (debian.root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, debian.root / library[1:])
        shutil.copy(program, debian.root / "usr/bin")
    return debian


def emulated(debian, processor, *flags):
    return debian.hearth("/usr/bin/qemu-aarch64", "-cpu", processor, *flags)


def run_unit_tests(build_preset, layer, processor):
    program = build_preset("aarch64", f"{layer}_test") / f"bin/{layer}_test"
    command = [
        "qemu-aarch64",
        "-cpu",
        processor,
        "-L",
        SYSROOT,
        "-E",
        f"LD_LIBRARY_PATH={SYSROOT.parents[1]}/lib",
        program,
    ]
    result = subprocess.run(command, env=os.environ | {"RC_PARAMS": "seed=1"}, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
    assert re.search(r"PASSED  \] [1-9]", result.stdout)


@pytest.mark.usefixtures("package")
@pytest.mark.parametrize("processor", PROCESSORS)
@pytest.mark.parametrize("layer", ["kernels", "base", "backends_cpu"])
def test_the_arithmetic_is_right(build_preset, layer, processor):
    run_unit_tests(build_preset, layer, processor)


@pytest.mark.usefixtures("package")
@pytest.mark.parametrize("layer", ["formats", "commands", "text"])
def test_the_parsers_are_right_where_char_is_unsigned(build_preset, layer):
    run_unit_tests(build_preset, layer, "cortex-a72")


@pytest.mark.parametrize("processor", PROCESSORS)
def test_it_transcribes_in_a_bare_debian(debian, processor):
    command = [emulated(debian, processor), "transcribe", "-m", "/opt/tiny", "/opt/kitchen.flac"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert "kitchen lights" in result.stdout, result.stderr
    assert re.search(r"using cpu \(([\w-]+)", result.stderr)[1] == PROCESSORS[processor]


def test_it_serves_with_a_pi_5s_pages(debian, kitchen):
    with serve(emulated(debian, "cortex-a76", "-p", str(PI_5_PAGE_BYTES)), ["-m", "/opt/tiny"]) as server:
        assert "kitchen lights" in server.upload(kitchen.read_bytes()).json["text"] and server.get("/").status == 200


def test_it_takes_only_glibc_from_the_system(debian):
    listing = subprocess.check_output([emulated(debian, "cortex-a72", "-E", "LD_TRACE_LOADED_OBJECTS=1")], text=True)
    foreign = {name for name, path in re.findall(r"(\S+) => (\S+)", listing) if not path.startswith("/opt/hearth/")}
    assert "libc.so.6" in foreign and foreign <= GLIBC


def test_it_needs_only_glibc_2_34(binaries):
    versions = subprocess.check_output(["readelf", "--version-info", *binaries], text=True)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions))) <= 34


def test_every_segment_can_be_mapped_in_a_pi_5s_pages(binaries):
    for binary in binaries:
        headers = subprocess.check_output(["readelf", "--segments", "--wide", binary], text=True)
        segments = re.findall(r"LOAD +(\w+) (\w+) .* (\w+)$", headers, re.MULTILINE)
        assert segments
        for offset, address, alignment in segments:
            assert (int(address, 16) - int(offset, 16)) % PI_5_PAGE_BYTES == 0, binary.name
            assert int(alignment, 16) >= PI_5_PAGE_BYTES, binary.name


def test_nothing_in_it_is_under_the_gpl(package):
    licences = licences_of(package)
    assert {"ffmpeg", "libarchive", "libcurl", "libhwy", "xxhash"} < licences.keys()
    assert [name for name, terms in licences.items() if re.match("GPL(?!.*exception)", terms)] == []
    [codecs] = package.glob("lib/libavcodec.*")
    assert b"libavcodec license: LGPL" in codecs.read_bytes()
