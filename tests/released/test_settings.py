"""Every setting of serve, from each of its three sources, and the file of registered models."""

import json
import sys

import pytest

KEY = {"Authorization": "Bearer secret"}


@pytest.fixture
def settings(tmp_path, tiny):
    (tmp_path / "models").mkdir()
    (tmp_path / "models/mine").symlink_to(tiny)
    (tmp_path / "names.txt").write_text("# Rooms\nKüche\n")
    (tmp_path / "backends.json").write_text("{}")
    return {
        "model": ["tiny", "smollm2-135m"],
        "model-dir": [f"{tmp_path}/models"],
        "threads": 2,
        "device": "cpu",
        "precision": "f32",
        "static-shapes": False,
        "chat-precision": "int8",
        "context-length": 128,
        "cache-tokens": 256,
        "cache-precision": "int8",
        "image-detail": "low",
        "memory-budget": 3000,
        "idle-unload": 0,
        "backend-binary": [f"npu={sys.executable}"],
        "backends-file": f"{tmp_path}/backends.json",
        "allow-unverified-backends": True,
        "host": "127.0.0.1",
        "port": 0,
        "allow-host": ["hearth.example.org"],
        "allow-origin": ["https://example.org"],
        "allow-image-urls": True,
        "wyoming": True,
        "wyoming-host": "127.0.0.1",
        "wyoming-port": 0,
        "zeroconf": False,
        "language": "en",
        "name": ["Aqara", "Hall"],
        "names-file": f"{tmp_path}/names.txt",
        "max-queue": 4,
        "max-connections": 16,
        "max-upload": 1,
        "max-audio": 60,
        "idle-timeout": 100,
        "drain-timeout": 1,
    }


def as_flags(settings, _):
    flags = ["--no-zeroconf"]
    for name, value in settings.items():
        if isinstance(value, bool):
            flags += [f"--{name}"] * value
        else:
            flags += [part for each in (value if isinstance(value, list) else [value]) for part in (f"--{name}", each)]
    return flags, {}


def as_variables(settings, _):
    def spelt(value):
        return ",".join(value) if isinstance(value, list) else json.dumps(value).strip('"')

    return [], {"HEARTH_" + name.upper().replace("-", "_"): spelt(value) for name, value in settings.items()}


def as_toml(settings, folder):
    (folder / "hearth.toml").write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))
    return ["--config", folder / "hearth.toml"], {}


@pytest.mark.parametrize("source", [as_flags, as_variables, as_toml])
def test_every_setting(serving, settings, tmp_path, wav, source):
    flags, variables = source(settings, tmp_path)
    with serving(*flags, env=variables) as server:
        health = server.get("/v1/health", headers={"Host": "hearth.example.org", "Origin": "https://example.org"})
        assert health["memory_budget_bytes"] == 3000 * 10**6 and "tcp" in server.ports
        assert {model["model_name"] for model in health["all_models_loaded"]} == {"Whisper-Tiny", "smollm2-135m"}
        server.get("/v1/health", headers={"Origin": "https://example.com"}, status=403)
        assert "kitchen" in server.form("/v1/audio/transcriptions", {"file": wav, "model": "mine"})["text"]
        error = server.post("/v1/completions", {"prompt": "7" * 200}, status=400)["error"]
        assert error["code"] == "context_length_exceeded"


def test_a_flag_beats_a_variable_which_beats_the_file(serving, tmp_path):
    (tmp_path / "hearth.toml").write_text('memory_budget = 100\napi-key = "secret"\nwyoming = false\nport = 0\n')
    file = {"HEARTH_CONFIG": tmp_path / "hearth.toml"}
    both = file | {"HEARTH_MEMORY_BUDGET": 200}
    for flags, variables, megabytes in [((), file, 100), ((), both, 200), (("--memory-budget", 300), both, 300)]:
        with serving(*flags, env=variables) as server:
            assert server.get("/v1/health", headers=KEY)["memory_budget_bytes"] == megabytes * 10**6
            assert "tcp" not in server.ports


@pytest.mark.parametrize(
    ("flags", "variables"),
    [(("--api-key", "secret"), {}), ((), {"HEARTH_API_KEY": "secret"}), ((), {"LEMONADE_API_KEY": "secret"})],
)
def test_a_key_and_the_short_flags(serving, flags, variables):
    others = ("-t", 1, "-c", 128, "-l", "de", "--no-gpu", "--zeroconf", "--no-wyoming", "--port", 0)
    with serving(*flags, *others, env=variables) as server:
        assert server.get("/v1/models", status=401)["error"]["code"] == "invalid_api_key"
        assert server.get("/v1/models", headers=KEY)["object"] == "list"


@pytest.mark.usefixtures("tiny")
def test_version_1_of_the_registered_models_is_read_and_added_to(serving, tmp_path, wav):
    models = {"user.Küche": "openai/whisper-tiny", "user.ggml": "ggerganov/whisper.cpp:ggml-tiny.bin"}
    (tmp_path / "hearth").mkdir()
    (tmp_path / "hearth/models.json").write_text(json.dumps({"version": 1, "models": models}))
    flags, variables = ("--port", 0, "--no-wyoming"), {"XDG_CONFIG_HOME": tmp_path}
    with serving(*flags, env=variables) as server:
        assert "kitchen" in server.form("/v1/audio/transcriptions", {"file": wav, "model": "user.Küche"})["text"]
        server.post(
            "/api/v1/pull", {"model_name": "user.new", "checkpoint": "openai/whisper-tiny", "recipe": "whispercpp"}
        )
    with serving(*flags, env=variables) as server:
        assert {*models, "user.new"} <= {model["id"] for model in server.get("/api/v1/models?show_all=true")["data"]}
