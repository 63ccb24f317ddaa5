"""--home-assistant, against a mock, and a home in each protocol."""

import json

import pytest
from openai import OpenAI

from mock_home_assistant import TOKEN, mock_home_assistant
from recordings import pcm_bytes
from served import wait_for
from server_load import wav_bytes
from wyoming_client import speak


@pytest.fixture
def command(samples):
    """Says "Turn on the kitchen lights"."""
    return samples[:23500]


@pytest.fixture
def env(tmp_path):
    return {"HEARTH_HOME_ASSISTANT_TOKEN": TOKEN, "HEARTH_CACHE": tmp_path / "cache", "no_proxy": "127.0.0.1"}


def test_the_home_is_followed_and_outlasts_home_assistant(start, command, env):
    def heard(server):
        return speak(server.wyoming_port, pcm_bytes(command)).text

    with mock_home_assistant() as home:
        home.entities = {f"light.n{n}": (f"Spot {n} of many", None) for n in range(2000)}
        home.entities["light.a"] = ("Spots", {"aliases": [None, "KITCHEN lights"]})
        home.triggers = ["good night", "broken (one", "<no> rule", "count {0..99999999}"]
        server = start("-m", "tiny", "--home-assistant", home.url, env=env)
        server.await_log("2001 entities, 0 areas, 0 floors, 1 sentence triggers")
        assert "left out" in server.log and heard(server) == "Turn on the KITCHEN lights"

        home.areas = [{"name": "Attic", "aliases": []}]
        home.announce_change()
        server.await_log("1 areas")

        # With no event: a command asks again.
        home.entities = {"light.a": ("Kit-Chen Lights", None)}
        assert wait_for(lambda: heard(server) == "Turn on the Kit-Chen Lights", 10)

    server.await_log("its last known home stands")
    assert heard(server) == "Turn on the Kit-Chen Lights"
    restarted = start("-m", "tiny", "--home-assistant", home.url, env=env)
    assert heard(restarted) == "Turn on the Kit-Chen Lights"
    with mock_home_assistant(home.port):
        restarted.await_log("0 entities")
    saved = b"".join(path.read_bytes() for path in env["HEARTH_CACHE"].glob("homes/*"))
    assert saved and TOKEN.encode() not in saved and TOKEN not in server.log + restarted.log


def test_hidden_and_disabled_entities_are_not_learnt(hearth, command, save_wav, env):
    with mock_home_assistant() as home:
        home.entities = {"light.a": ("KITCHEN lights", None), "light.b": ("Kit-Chen Lights", {"disabled_by": "user"})}
        home.hidden = {"light.a"}
        result = hearth("transcribe", "-m", "tiny", "--home-assistant", home.url, save_wav(command), env=env)
    assert result.returncode == 0 and "the kitchen lights" in result.stdout


@pytest.mark.parametrize(
    ("token", "refusal", "cause"),
    [
        ("another-secret", None, "refuses the token"),
        (TOKEN, {"code": "unauthorized"}, "not an administrator's"),
        (TOKEN, {"code": "odd", "message": f"no {TOKEN}"}, "no [token]"),
        ("", None, "HEARTH_HOME_ASSISTANT_TOKEN"),
    ],
)
def test_a_failure_names_its_cause_and_never_the_token(hearth, kitchen, env, token, refusal, cause):
    with mock_home_assistant() as home:
        home.refusals = {"get_states": refusal} if refusal else {}
        result = hearth(
            "transcribe", "--home-assistant", home.url, kitchen, env=env | {"HEARTH_HOME_ASSISTANT_TOKEN": token}
        )
    assert result.returncode != 0 and cause in result.stderr and "secret" not in result.stderr


def test_each_protocol_says_whether_it_heard_a_command(start, command, flac, tmp_path):
    (tmp_path / "home.yaml").write_text("areas: [Kitchen]")
    server = start("-m", "tiny", "-l", "en", "--home", tmp_path / "home.yaml")
    expected = {"text": "Turn on the Kitchen lights", "match": "command", "intent": "HassTurnOn"}
    assert expected.items() <= server.upload(wav_bytes(command)).json.items()
    assert server.upload(wav_bytes(command), "/inference").json["match"] == "command"
    assert server.upload(flac).json["match"] == "free_text"
    _, *chunks, transcript, _ = speak(server.wyoming_port, pcm_bytes(command) + bytes(32000), paced=True).events
    assert expected.items() <= transcript.data.items()
    assert "".join(chunk.data["text"] for chunk in chunks) == expected["text"]
    assert "Kitchen" not in server.log


def test_openai_keywords_are_names(server, flac):
    client = OpenAI(base_url=f"{server.url}/v1", api_key="none")
    keywords = [f"Unsaid {n}" for n in range(3000)] + ["SISTER"]
    text = client.audio.transcriptions.create(
        model="tiny", file=("a.flac", flac), extra_body={"keywords": keywords}
    ).text
    assert "my SISTER" in text and "Unsaid" not in text
    reply = server.upload(flac, **{"keywords[]": "x" * 300})
    assert reply.status == 400 and "limit" in json.dumps(reply.json)
