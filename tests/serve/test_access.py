"""Who may use the server, and what a request can make it touch."""

from http.server import BaseHTTPRequestHandler

import openai
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from support.loopback import serving


def test_both_ports_are_on_loopback_by_default(server):
    assert "http://127.0.0.1:" in server.log and "tcp://127.0.0.1:" in server.log and "announcing" not in server.log


@pytest.mark.parametrize("origin", ["http://other.example", "null", "http://127.0.0.1:1", "http://localhost"])
def test_a_page_of_another_origin_is_refused(server, origin):
    for method, path in [("POST", "/api/v1/unload"), ("GET", "/v1/models"), ("OPTIONS", "/inference")]:
        reply = server.request(method, path, headers={"Origin": origin})
        assert reply.status == 403 and "Access-Control-Allow-Origin" not in reply.headers
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws://127.0.0.1:{server.port}/v1/realtime", origin=origin)
    assert server.loaded_models() == ["Whisper-Tiny"]


def test_a_rebound_name_is_refused(server):
    def status(host):
        return server.get(
            "/v1/models", {"Host": f"{host}:{server.port}", "Origin": f"http://{host}:{server.port}"}
        ).status

    assert [status(host) for host in ("rebound.example", "localhost.example", "127.0.0.1.example")] == [403] * 3
    assert [status(host) for host in ("localhost", "127.0.0.1", "[::1]")] == [200] * 3


def test_names_and_origins_can_be_allowed(start):
    server = start("--allow-host", "speech.example", "--allow-origin", "https://app.example/")
    reply = server.get("/v1/models", {"Host": "Speech.Example", "Origin": "https://app.example"})
    assert reply.status == 200 and reply.headers["Access-Control-Allow-Origin"] == "https://app.example"


def test_a_key_guards_all_but_the_page_and_health(start, kitchen):
    server = start("-m", "tiny", env={"HEARTH_API_KEY": "sesame"})
    assert [server.get(path).status for path in ("/", "/health", "/live")] == [200] * 3
    assert {server.get(path).status for path in ("/metrics", "/api/v1/health", "/v1/models?api_key=sesame")} == {401}
    assert {server.post(path).status for path in ("/inference", "/load", "/v0/unload", "/api/v0/delete")} == {401}

    def transcribe(key):
        client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=key)
        return client.audio.transcriptions.create(model="whisper-1", file=kitchen).text

    assert "kitchen" in transcribe("sesame")
    with pytest.raises(openai.AuthenticationError):
        transcribe("sesam")
    address = f"ws://127.0.0.1:{server.port}/realtime"
    with pytest.raises(InvalidStatus, match="401"):
        connect(address)
    with connect(f"{address}?api_key=sesame") as socket:
        assert "session.created" in socket.recv()
    with connect(address, subprotocols=["realtime", "openai-insecure-api-key.sesame"]) as socket:
        assert socket.subprotocol == "realtime"
    assert "sesam" not in server.log


def test_a_model_outside_the_model_folders_is_not_opened(start, model_dir, tiny_folder, flac):
    outside = model_dir.with_name("models-private")
    outside.symlink_to(tiny_folder)
    server = start("--model-dir", model_dir, env={"HF_HUB_OFFLINE": 1})
    for name in (outside, "../models-private", f"{model_dir}/../models-private", "one/../../models-private"):
        assert server.upload(None, "/load", model=name).status == 400
        assert server.upload(flac, model=name).status == 404
        assert server.post("/api/v1/delete", model_name=str(name)).status == 422
    assert server.loaded_models() == []


def test_an_uploaded_playlist_opens_no_file_and_no_url(server, kitchen):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with serving(Recorder) as url:
        for target in (kitchen, f"file://{kitchen}", f"{url}/audio.flac"):
            for name, playlist in {
                "list.ffconcat": f"ffconcat version 1.0\nfile '{target}'\n",
                "list.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:8\n#EXTINF:8,\n{target}\n#EXT-X-ENDLIST\n",
            }.items():
                client = openai.OpenAI(base_url=f"{server.url}/v1", api_key="-")
                with pytest.raises(openai.BadRequestError, match=name):
                    client.audio.transcriptions.create(model="whisper-1", file=(name, playlist.encode()))
    assert requests == []
