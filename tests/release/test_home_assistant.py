"""A real Home Assistant on loopback: audio goes into its Assist pipeline, and a demo light turns on."""

import contextlib
import itertools
import json
import os
import socket
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import numpy as np
import pytest
from websockets.sync.client import connect

from recordings import SAMPLE_RATE, load_audio, pcm_bytes
from served import serve, wait_for
from support.scripted_model import TWO_CALLS, save_scripted_model
from wyoming_client import speak

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
CONFIGURATION = """
homeassistant: {language: en}
http: {server_host: 127.0.0.1, server_port: %d}
demo:
assist_pipeline:
automation:
  - triggers: [{trigger: conversation, command: "set a timer for {how_long} sharp"}]
    actions: []
script:
  offer_tea:
    sequence:
      - action: assist_satellite.ask_question
        data: {entity_id: assist_satellite.none, question: Tea, answers: [{id: tea, sentences: ["[yes] tea please"]}]}
"""


@pytest.fixture(scope="module")
def python():
    install = 'root=$0; source "$root/scripts/environment.sh"; ensure_environment home-assistant "$1"'
    subprocess.run(["bash", "-euo", "pipefail", "-c", install, ROOT, HERE / "home-assistant.yml"], check=True)
    program = ROOT / ".env/home-assistant/bin/python"
    domains = ["demo", "wyoming", "assist_pipeline", "automation", "script", "config", "ollama"]
    subprocess.run([program, HERE / "install_integrations.py", *domains], check=True)
    return program


class HomeAssistant:
    def __init__(self, port):
        self.url, self.token, self.ids = f"http://127.0.0.1:{port}", None, itertools.count(1)

    def http(self, path, body=None, form=None):
        data = urllib.parse.urlencode(form).encode() if form else None if body is None else json.dumps(body).encode()
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(urllib.request.Request(self.url + path, data, headers), timeout=60) as reply:
            return json.load(reply)

    def is_up(self):
        with contextlib.suppress(OSError):
            return self.http("/api/onboarding")

    def sign_in(self):
        user = {"name": "Test", "username": "test", "password": "test", "language": "en", "client_id": self.url}
        code = self.http("/api/onboarding/users", user)["auth_code"]
        form = {"grant_type": "authorization_code", "code": code, "client_id": self.url}
        self.token = self.http("/auth/token", form=form)["access_token"]
        self.token = self.call("auth/long_lived_access_token", client_name="Hearth", lifespan=1)

    @contextlib.contextmanager
    def command(self, kind, **fields):
        with connect(self.url.replace("http", "ws") + "/api/websocket", proxy=None, max_size=None) as link:
            link.recv()
            link.send(json.dumps({"type": "auth", "access_token": self.token}))
            assert json.loads(link.recv())["type"] == "auth_ok"
            link.send(json.dumps({"id": next(self.ids), "type": kind, **fields}))
            reply = json.loads(link.recv())
            assert reply["success"], reply
            yield link, reply["result"]

    def call(self, kind, **fields):
        with self.command(kind, **fields) as (_, result):
            return result

    def add_hearth(self, port):
        flow = self.http("/api/config/config_entries/flow", {"handler": "wyoming"})["flow_id"]
        self.http(f"/api/config/config_entries/flow/{flow}", {"host": "127.0.0.1", "port": port})
        wait_for(lambda: any(state["entity_id"] == "stt.hearth" for state in self.http("/api/states")))
        unused = dict.fromkeys(["tts_engine", "tts_language", "tts_voice", "wake_word_entity", "wake_word_id"])
        engines = {"stt_engine": "stt.hearth", "conversation_engine": "conversation.home_assistant"}
        languages = dict.fromkeys(["language", "stt_language", "conversation_language"], "en")
        return self.call("assist_pipeline/pipeline/create", name="Hearth", **unused, **engines, **languages)["id"]

    def add_agent(self, url, model):
        """Through the Ollama integration, with control of the home."""
        flow = self.http("/api/config/config_entries/flow", {"handler": "ollama"})["flow_id"]
        entry = self.http(f"/api/config/config_entries/flow/{flow}", {"url": url})["result"]["entry_id"]
        flows = "/api/config/config_entries/subentries/flow"
        flow = self.http(flows, {"handler": [entry, "conversation"]})["flow_id"]
        done = self.http(
            f"{flows}/{flow}", {"name": "Hearth", "model": model, "llm_hass_api": ["assist"], "think": True}
        )
        assert done["type"] == "create_entry", done
        wait_for(lambda: any(state["entity_id"] == "conversation.hearth" for state in self.http("/api/states")))
        return "conversation.hearth"

    def assist(self, pipeline, pcm):
        """The data of each event of the run, by its type."""
        stages = {"start_stage": "stt", "end_stage": "intent", "input": {"sample_rate": SAMPLE_RATE}}
        with self.command("assist_pipeline/run", pipeline=pipeline, **stages) as (link, _):
            handler = bytes([json.loads(link.recv())["event"]["data"]["runner_data"]["stt_binary_handler_id"]])
            for at in range(0, len(pcm), 2048):
                link.send(handler + pcm[at : at + 2048])
            link.send(handler)
            events = {}
            while "run-end" not in events:
                event = json.loads(link.recv(timeout=60))["event"]
                events[event["type"]] = event["data"]
            return events


@pytest.fixture
def home_assistant(python, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    (tmp_path / "configuration.yaml").write_text(CONFIGURATION % port)
    command = [python, "-m", "homeassistant", "--config", tmp_path, "--skip-pip"]
    with subprocess.Popen(command, env=os.environ | {"no_proxy": "127.0.0.1"}) as process:
        try:
            instance = HomeAssistant(port)
            instance.process = process
            wait_for(instance.is_up, 300)
            instance.sign_in()
            wait_for(lambda: instance.http("/api/config")["state"] == "RUNNING", 300)
            yield instance
        finally:
            process.kill()


def test_a_spoken_command_turns_a_light_on(home_assistant, hearth_binary, kitchen, tmp_path):
    pcm = pcm_bytes(np.concatenate([load_audio(kitchen)[:23500], np.zeros(SAMPLE_RATE, np.float32)]))
    flags = ["-m", "base", "--home-assistant", home_assistant.url]
    env = {
        "HEARTH_HOME_ASSISTANT_TOKEN": home_assistant.token,
        "HEARTH_CACHE": tmp_path / "cache",
        "no_proxy": "127.0.0.1",
    }
    home_assistant.http("/api/services/light/turn_off", {"entity_id": "all"})
    with serve(hearth_binary, flags, env) as server:
        server.await_log(r"home: \d+ entities, \d+ areas, 0 floors, 2 sentence triggers")
        pipeline = home_assistant.add_hearth(server.wyoming_port)

        # Only a name that Hearth has learnt gives this spelling, and only this light has it.
        home_assistant.call("config/entity_registry/update", entity_id="light.kitchen_lights", aliases=["Spots"])
        home_assistant.call("config/entity_registry/update", entity_id="light.bed_light", aliases=["Kit-Chen Lights"])
        for area in home_assistant.call("config/area_registry/list"):
            home_assistant.call("config/area_registry/delete", area_id=area["area_id"])
        server.await_log(" 0 areas")
        events = home_assistant.assist(pipeline, pcm)
        assert events["stt-end"]["stt_output"]["text"] == "Turn on the Kit-Chen Lights"
        assert events["intent-end"]["intent_output"]["response"]["response_type"] == "action_done"
        lit = [each["entity_id"] for each in home_assistant.http("/api/states") if each["state"] == "on"]
        assert [entity for entity in lit if entity.startswith("light.")] == ["light.bed_light"]

        home_assistant.process.kill()
        server.await_log("its last known home stands")
        assert home_assistant.token not in server.log
    with serve(hearth_binary, flags, env) as restarted:
        assert speak(restarted.wyoming_port, pcm).text == "Turn on the Kit-Chen Lights"


def test_a_call_through_the_ollama_integration_keeps_its_area(home_assistant, hearth_binary, tmp_path):
    def lit():
        states = home_assistant.http("/api/states")
        return {
            each["entity_id"] for each in states if each["entity_id"].startswith("light.") and each["state"] == "on"
        }

    pieces = [piece.replace("HassTurnOff", "intent__HassTurnOff") for piece in TWO_CALLS[:5]]
    model = save_scripted_model(pieces, tmp_path / "calls")
    home_assistant.http("/api/services/light/turn_on", {"entity_id": "all"})
    areas = {area["name"]: area["area_id"] for area in home_assistant.call("config/area_registry/list")}
    device = home_assistant.call("config/entity_registry/get", entity_id="light.kitchen_lights")["device_id"]
    home_assistant.call("config/device_registry/update", device_id=device, area_id=areas["Kitchen"])
    before = lit()
    with serve(hearth_binary, ["-m", model, "--no-wyoming", "--context-length", "32768"]) as server:
        agent = home_assistant.add_agent(server.url, "calls")
        home_assistant.call("conversation/process", text="Kitchen lights out", agent_id=agent)
        assert "POST /api/chat 200" in server.log and "in the tool" not in server.log
    assert len(before) > 2 and before - lit() == {"light.kitchen_lights"}
