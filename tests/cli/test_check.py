"""`bench --check`, on the real devices and on a mock GPU that is wrong in several ways."""

import json
import shutil
import subprocess

import pytest

MOCK = ("--device", "mock", "--precision", "int8")


@pytest.fixture
def check(hearth, tmp_path):
    """Gives the status and the report. No model can be found or fetched."""

    def run(*flags, env=None):
        bare = {"HF_HUB_OFFLINE": 1, "HF_HOME": tmp_path / "no-models", "HEARTH_CACHE": tmp_path / "cache"}
        result = hearth("bench", "--check", *flags, env=bare | (env or {}))
        assert result.returncode in (0, 1) and result.stdout, result.stderr
        return result.returncode, json.loads(result.stdout) if "--json" in flags else result.stdout

    return run


def problems(report):
    return [result["problem"] for result in report["results"] if not result["passed"]]


def test_every_device_instruction_set_and_precision_passes(check, hearth):
    status, report = check("--json", "-t", 2)
    assert (status, report["passed"], problems(report)) == (0, True, [])
    sets = hearth("devices", env={"HEARTH_ISA": "abacus"}).stderr.strip().partition("offers only ")[2].split(", ")
    assert report["instruction_sets"] == sets
    keys = ("workload", "device", "instruction_set", "precision", "threads")
    trials = {tuple(result[key] for key in keys) for result in report["results"]}
    for precision, threads in (("int8", 1), ("int8", 2), ("int4", 2), ("f32", 2)):
        for workload in ("whisper", "parakeet", "llama"):
            assert {(workload, "cpu", name, precision, threads) for name in sets} <= trials
    assert {("whisper", "openvino:cpu", None, "int8", 1), ("parakeet", "openvino:cpu", None, "f16", 2)} <= trials
    for result in report["results"]:
        assert 0 < result["error"] < result["bound"] and min(result["milliseconds"].values()) > 0
    states = {device["name"]: device["state"] for device in report["devices"]}
    assert states["vulkan"] == "left out" and "openvino:npu" in states


def test_the_text_is_fit_for_a_bug_report(check, hearth):
    best = json.loads(hearth("devices", "--json").stdout)[0]["description"].partition(",")[0]
    status, text = check("--device", "cpu", "--precision", "int8", "-t", 3, env={"HEARTH_ISA": best})
    assert status == 0 and text.startswith(hearth("--version").stdout.strip() + " on Linux")
    assert "Processor: " in text and "Memory: " in text and text.endswith("All 9 trials passed.\n")
    rows = [line.split() for line in text.splitlines() if line.startswith(f"cpu {best} ")]
    assert [row[3] for row in rows] == ["1", "2", "3"] * 3 and {row[6] for row in rows} == {"ok"}


def test_static_shapes_pass(check):
    status, report = check("--json", "--static-shapes", "--precision", "int8", "-t", 1)
    assert (status, problems(report)) == (0, [])
    assert {result["device"] for result in report["results"]} >= {"openvino:cpu"}
    [cpu] = [device for device in report["devices"] if device["name"] == "cpu"]
    assert cpu["state"] == "left out" and "static shapes" in cpu["description"]


def test_vulkan_passes_and_names_its_driver(check):
    status, report = check("--json", "--device", "vulkan", "--precision", "int8")
    assert (status, problems(report), len(report["results"])) == (0, [], 2)
    assert "Mesa" in report["devices"][0]["driver"]


def test_a_gpu_is_timed_once(check, mock_gpu):
    status, report = check("--json", *MOCK, "-t", 4, env=mock_gpu.env)
    assert status == 0 and report["devices"][0]["driver"] == "mock driver 1.0"
    assert [(each["workload"], each["threads"]) for each in report["results"]] == [
        ("whisper", None),
        ("parakeet", None),
    ]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("wrong attention", "its results are wrong"),
        ("wrong row", "in whisper's 'window'"),
        ("not a number", "an error of inf"),
        ("crash", "killed by signal 9"),
        ("hang", "no result within 2 s"),
        ("no memory", "too little free memory"),
    ],
)
def test_a_faulty_device_fails_and_the_report_says_how(check, mock_gpu, fault, message):
    mock_gpu.set_fault(fault)
    status, text = check(*MOCK, env=mock_gpu.env | ({"HEARTH_CHECK_TIMEOUT": 2} if fault == "hang" else {}))
    summary = text.partition("trials FAILED:")[2]
    assert status == 1 and "whisper on mock, int8: " in summary and message in summary


def test_without_a_program_to_run_the_check_stays_in_the_process_and_says_so(hearth_binary, mock_gpu, tmp_path):
    elsewhere = shutil.copy(hearth_binary, tmp_path / "renamed")
    env = {name: str(value) for name, value in mock_gpu.env.items()} | {"HEARTH_CACHE": str(tmp_path)}
    result = subprocess.run([elsewhere, "bench", "--check", *MOCK], env=env, capture_output=True, text=True)
    assert result.returncode == 0 and mock_gpu.count("trial") == 2
    assert result.stderr.count("checked in this process") == 1


@pytest.mark.parametrize(
    ("flags", "env", "message"),
    [
        (("--device", "abacus"), {}, "'abacus' is not available"),
        (("--device", "cpu", "--precision", "f16"), {}, "has no f16"),
        (("-m", "tiny"), {}, "excludes"),
        (("-t", 5000), {}, "number of threads"),
        (("--device", "cpu"), {"HEARTH_CHECK_TIMEOUT": "soon"}, "HEARTH_CHECK_TIMEOUT is 'soon'"),
    ],
)
def test_wrong_usage_is_named(hearth, flags, env, message):
    result = hearth("bench", "--check", *flags, env=env)
    assert result.returncode == 2 and message in result.stderr
