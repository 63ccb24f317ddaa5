"""Flags, the environment and the settings file."""

import pytest


def budget(server):
    return server.get("/v1/health").json["memory_budget_bytes"] // 10**6


def test_a_flag_beats_the_environment_which_beats_the_file(start, tmp_path):
    (tmp_path / "hearth.toml").write_text("memory-budget = 100\n")
    file = {"HEARTH_CONFIG": tmp_path / "hearth.toml"}
    both = file | {"HEARTH_MEMORY_BUDGET": 200}
    servers = [start(env=file), start(env=both), start("--memory-budget", 300, env=both)]
    assert [budget(server) for server in servers] == [100, 200, 300]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_file_holds_lists_flags_and_text(start, model_dir, tmp_path, encoding, line_end):
    text = f'model = ["{model_dir}/one",\n  "{model_dir}/two"]  # Kept\nwyoming = false\napi_key = "a #b, c"'
    (tmp_path / "hearth.toml").write_text(text, encoding, newline=line_end)
    server = start("--config", tmp_path / "hearth.toml")
    health = server.get("/v1/health", {"Authorization": "Bearer a #b, c"}).json
    assert {model["model_name"] for model in health["all_models_loaded"]} == {"one", "two"}
    assert "Wyoming" not in server.log


def test_a_variable_holds_a_list(start, model_dir):
    assert start(env={"HEARTH_MODEL": f"{model_dir}/one, {model_dir}/two"}).loaded_models() == ["one", "two"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"prot = 1", "no setting 'prot'"),
        (b"max-queue = 'many'", "max-queue"),
        (b"\nlanguage = german", "line 2 is not TOML"),
        (b"[server]\nhost = 'localhost'", "[server]"),
        (b"language = 'caf\xe9'", "not UTF-8"),
    ],
)
def test_a_bad_file_is_wrong_usage(hearth, tmp_path, content, cause):
    (tmp_path / "hearth.toml").write_bytes(content)
    result = hearth("serve", "--port", 0, "--no-wyoming", "--config", tmp_path / "hearth.toml")
    assert result.returncode == 2 and "hearth.toml" in result.stderr and cause in result.stderr


@pytest.mark.parametrize("flags", [("--device", "abacus"), ("-l", "abacus"), ("--names-file", "abacus")])
def test_a_bad_flag_is_wrong_usage(hearth, flags):
    result = hearth("serve", "--port", 0, "--no-wyoming", *flags)
    assert result.returncode == 2 and "abacus" in result.stderr
