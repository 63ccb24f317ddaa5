"""A server whose device is busy, or fails."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from recordings import pcm_bytes
from served import wait_for
from wyoming_client import speak


def device_of(server):
    [model] = server.get("/api/v1/health").json["all_models_loaded"]
    return model["hearth_device"]


def hears(server, flac):
    return "kitchen" in server.upload(flac, model="tiny", language="en").json["text"]


def test_a_gpu_that_crashes_in_its_check_leaves_the_server_on_the_cpu(start, mock_gpu, flac, tmp_path):
    mock_gpu.set_fault("crash")
    server = start("-m", "tiny", env=mock_gpu.env | {"HEARTH_CACHE": tmp_path / "cache"})
    assert "not using mock" in server.log and device_of(server) == "cpu" and hears(server, flac)


def test_requests_outlive_the_gpu_that_auto_chose(start, trusted_gpu, flac, samples):
    server = start("-m", "tiny", env=trusted_gpu.env)
    assert hears(server, flac) and device_of(server) == "mock"
    trusted_gpu.set_fault("lost")
    with ThreadPoolExecutor() as pool:
        uploads = [pool.submit(hears, server, flac) for _ in range(3)]
        assert "kitchen" in speak(server.wyoming_port, pcm_bytes(samples)).text
        assert all(upload.result() for upload in uploads)
    assert device_of(server) == "cpu" and server.log.count("mock: device lost") == 1

    assert server.post("/api/v1/unload").status == 200 and hears(server, flac)
    assert "not using mock, since it failed earlier" in server.log and trusted_gpu.count("model") == 1


def test_a_named_gpu_that_fails_fails_only_its_requests(start, mock_gpu, flac):
    server = start("-m", "tiny", "--device", "mock", env=mock_gpu.env)
    mock_gpu.set_fault("lost")
    reply = server.upload(flac, model="tiny")
    assert reply.status == 502 and reply.json["error"]["code"] == "device_failed"
    assert "mock: device lost" in reply.json["error"]["message"]
    mock_gpu.set_fault("")
    assert hears(server, flac) and device_of(server) == "mock"


@pytest.mark.parametrize("fault", ["abort", "throw"])
def test_the_server_survives_a_failure_inside_ggml(start, hearth_binary, samples, save_wav, tmp_path, fault):
    env = {
        "LD_PRELOAD": hearth_binary.with_name("libfailing_ggml.so"),
        "ASAN_OPTIONS": "verify_asan_link_order=0:detect_leaks=0",
        "FAILING_GGML": tmp_path / "fault",
    }
    command = save_wav(samples[:48000]).read_bytes()
    server = start("--device", "ggml:cpu", env=env)
    assert hears(server, command)
    (tmp_path / "fault").write_text(fault)
    for wording in ("ggml:cpu: ", "ggml:cpu: failed earlier"):
        reply = server.upload(command, model="tiny")
        message = reply.json["error"]["message"]
        assert reply.status == 502 and message.startswith(wording) and "device lost" in message
    (tmp_path / "fault").unlink()
    assert server.post("/api/v1/unload").status == 200 and hears(server, command)


def test_a_chat_goes_on_while_a_command_holds_the_gpu(start, mock_gpu, samples):
    server = start("-m", "tiny", "-m", "smollm2-135m", "--device", "mock", env=mock_gpu.env)
    mock_gpu.set_fault("hang")
    with ThreadPoolExecutor() as pool:
        try:
            command = pool.submit(speak, server.wyoming_port, pcm_bytes(samples))
            wait_for(lambda: mock_gpu.count("hanging"))
            question = [{"role": "user", "content": "Count to ten."}]
            chat = pool.submit(
                server.post, "/v1/chat/completions", model="smollm2-135m", messages=question, max_tokens=8
            )
            assert chat.result(timeout=120).json["usage"]["completion_tokens"] > 0 and not command.done()
        finally:
            mock_gpu.set_fault("")
        assert "kitchen" in command.result().text
