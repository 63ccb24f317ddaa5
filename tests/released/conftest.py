"""Runs the program as a user does. Nothing here comes from the other tests, whose helpers are free to change."""

import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

FOLDER = Path(__file__).resolve().parent
BINARY = Path(os.environ.get("HEARTH_BINARY", FOLDER.parents[1] / "build/default/bin/hearth")).resolve()


def environment_with(variables):
    return os.environ | {name: str(value) for name, value in (variables or {}).items()}


class Server:
    def __init__(self, process, log_path):
        self.process, self.log_path = process, log_path
        deadline = time.monotonic() + 300
        while not re.search(" ready$", self.log, re.MULTILINE):
            assert process.poll() is None and time.monotonic() < deadline, self.log
            time.sleep(0.02)
        self.ports = {scheme: int(port) for scheme, port in re.findall(r"listening on (\w+)://\S+:(\d+)", self.log)}

    @property
    def log(self):
        return self.log_path.read_text()

    def request(self, method, path, body=None, headers=None, status=200):
        """Gives the body, parsed if it is JSON."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.ports["http"], timeout=300)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            text = response.read().decode()
        assert response.status == status, text
        return json.loads(text) if response.getheader("Content-Type", "").startswith("application/json") else text

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def post(self, path, fields, status=200):
        return self.request("POST", path, json.dumps(fields), {"Content-Type": "application/json"}, status)

    def form(self, path, fields, status=200):
        """A Path among the values is uploaded."""
        body = b""
        for name, value in fields.items():
            is_file = isinstance(value, Path)
            names = f'name="{name}"' + (f'; filename="{value.name}"' if is_file else "")
            body += f"--boundary\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode()
            body += (value.read_bytes() if is_file else str(value).encode()) + b"\r\n"
        headers = {"Content-Type": "multipart/form-data; boundary=boundary"}
        return self.request("POST", path, body + b"--boundary--\r\n", headers, status)


@pytest.fixture(scope="session")
def run():
    def run(*arguments, status=0, input=b"", env=None, cwd=None):
        command = [BINARY, *map(str, arguments)]
        done = subprocess.run(command, input=input, env=environment_with(env), cwd=cwd, capture_output=True)
        assert done.returncode == status, done.stderr.decode()
        return subprocess.CompletedProcess(command, status, done.stdout.decode(), done.stderr.decode())

    return run


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    @contextlib.contextmanager
    def serving(*flags, env=None):
        private = {"XDG_CONFIG_HOME": tmp_path_factory.mktemp("config"), "LEMONADE_API_KEY": ""}
        command, variables = [BINARY, "serve", *map(str, flags)], environment_with(private | (env or {}))
        with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log, env=variables) as process:
            try:
                yield Server(process, Path(log.name))
            finally:
                process.terminate()
            assert process.wait() == 0

    return serving


@pytest.fixture(scope="session")
def wav():
    """3.7 s: "Turn on the kitchen lights and set a timer for ten minutes." """
    return FOLDER / "kitchen.wav"


@pytest.fixture(scope="session")
def pcm(wav):
    """16 kHz mono s16le."""
    return wav.read_bytes()[44:]


@pytest.fixture(scope="session")
def tiny(run):
    return Path(run("pull", "tiny").stdout.strip())


@pytest.fixture
def own_hub_cache(tiny, tmp_path):
    """Variables for a cache that holds only tiny, and from which a test may delete."""
    repository = tmp_path / "hub/models--openai--whisper-tiny"
    shutil.copytree(tiny.parents[1], repository, symlinks=True, ignore=shutil.ignore_patterns("blobs"))
    shutil.copytree(tiny.parents[1] / "blobs", repository / "blobs")
    return {"HF_HUB_CACHE": tmp_path / "hub", "HF_HUB_OFFLINE": 1}
