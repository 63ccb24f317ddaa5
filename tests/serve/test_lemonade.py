"""Lemonade's routes, with curl where its instructions use curl."""

import json

import pytest

from support.mock_hub import Fault

JSON_BODY = ("-H", "Content-Type: application/json", "-d")


def listed(server, query=""):
    return {model["id"]: model for model in server.get(f"/api/v1/models{query}").json["data"]}


def pull_events(server, name):
    blocks = server.post("/api/v1/pull", model_name=name, stream=True).text.strip().split("\n\n")
    lines = [block.split("\n") for block in blocks]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in lines]


@pytest.mark.parametrize("prefix", ["/api/v1", "/api/v0", "/v1", "/v0"])
def test_load_transcribe_and_unload(start, curl, kitchen, prefix):
    url = start().url + prefix
    status, loaded = curl(f"{url}/load", *JSON_BODY, '{"model_name":"Whisper-Tiny","whispercpp_backend":"cpu"}')
    assert (status, loaded["status"], loaded["model_name"]) == (200, "success", "Whisper-Tiny")
    status, reply = curl(f"{url}/audio/transcriptions", "-F", f"file=@{kitchen}", "-F", "model=Whisper-Tiny")
    assert status == 200 and "kitchen lights" in reply["text"]

    [model] = curl(f"{url}/health")[1]["all_models_loaded"]
    assert (model["model_name"], model["type"], model["device"]) == ("Whisper-Tiny", "transcription", "cpu")
    stats = curl(f"{url}/stats")[1]
    assert stats["request_count_total"] == 1 and stats["output_tokens"] > 20 and stats["tokens_per_second"] > 0
    assert curl(f"{url}/system-info")[1]["recipes"]["whispercpp"]["backends"]["cpu"]["state"] == "installed"

    assert curl("-X", "POST", f"{url}/unload")[0] == 200
    assert curl(f"{url}/health")[1]["model_loaded"] is None
    assert curl(f"{url}/unload", *JSON_BODY, '{"model_name":"Whisper-Tiny"}')[0] == 404


@pytest.mark.parametrize("backend", ["rocm", "metal", "abacus"])
def test_a_back_end_that_is_not_here_is_explained_and_the_model_stays(server, flac, backend):
    reply = server.post("/api/v1/load", model_name="Whisper-Tiny", whispercpp_backend=backend)
    assert reply.status == 400 and backend in reply.json["error"]["message"]
    assert server.loaded_models() == ["Whisper-Tiny"] and "kitchen" in server.upload(flac).json["text"]


def test_verbose_json_has_words_within_its_segments(server, flac):
    reply = server.upload(flac, "/api/v1/audio/transcriptions", response_format="verbose_json").json
    assert reply["detected_language"] == "english"
    assert all("".join(word["word"] for word in each["words"]) == each["text"] for each in reply["segments"])


def test_pull_with_progress_and_delete(hub, start):
    server = start()
    assert "Whisper-Tiny" not in listed(server) and not listed(server, "?show_all=true")["Whisper-Tiny"]["downloaded"]
    *progress, last = pull_events(server, "Whisper-Tiny")
    assert last[0] == "complete" and {name for name, _ in progress} == {"progress"}
    final = progress[-1][1]
    assert final["percent"] == 100 and final["file_index"] == final["total_files"] == 3
    assert {event["total_files"] for _, event in progress} == {3}
    assert listed(server)["Whisper-Tiny"]["size"] == 0.154

    assert server.post("/api/v1/load", model_name="Whisper-Tiny").status == 200
    assert server.post("/api/v1/delete", model_name="Whisper-Tiny").status == 200
    assert server.loaded_models() == [] and "Whisper-Tiny" not in listed(server)
    assert server.post("/api/v1/delete", model_name="Whisper-Tiny").status == 422


def test_a_failed_pull_names_the_cause_and_lists_nothing(hub, start):
    server = start()
    reply = server.post("/api/v1/pull", model_name="example/absent")
    assert reply.status == 400 and "example/absent" in reply.json["error"]
    hub.faults["model.safetensors"] = [Fault(status=403)]
    name, event = pull_events(server, "Whisper-Tiny")[-1]
    assert name == "error" and "403" in event["error"] and "Whisper-Tiny" not in listed(server)


@pytest.mark.parametrize(
    ("stored", "kept"),
    [('{"version": 1, "mod', set()), ('{"version": 1, "models": {"user.a": 5, "user.b": "org/repo"}}', {"user.b"})],
)
def test_a_damaged_list_of_names_costs_only_those_names(hub, start, tmp_path, stored, kept):
    path = tmp_path / "config/hearth/models.json"
    path.parent.mkdir(parents=True)
    path.write_text(stored)
    server = start()
    names = set(listed(server, "?show_all=true"))
    assert "Whisper-Tiny" in names and {name for name in names if name.startswith("user.")} == kept
    assert server.get("/v1/models").status == server.get("/api/tags").status == 200
    assert server.log.count(f"warning: {path}") == 1
    refusal = server.post("/api/v1/pull", model_name="user.c", checkpoint="example/fine-tuned", recipe="whispercpp")
    assert "mend or delete" in refusal.text and path.read_text() == stored


def test_a_registered_name_outlives_the_server(hub, start, flac, tmp_path):
    fields = {"model_name": "user.Küche <b>", "checkpoint": "example/fine-tuned", "recipe": "whispercpp"}
    assert start().post("/api/v1/pull", **fields).status == 200
    stored = json.loads((tmp_path / "config/hearth/models.json").read_text())
    assert stored == {"version": 1, "models": {"user.Küche <b>": "example/fine-tuned"}}
    later = start()
    assert "kitchen" in later.upload(flac, model="user.Küche <b>").json["text"]
    assert later.post("/api/v1/delete", model_name="user.Küche <b>").status == 200
    assert not {"user.Küche <b>", "example/fine-tuned"} & set(listed(later, "?show_all=true"))
