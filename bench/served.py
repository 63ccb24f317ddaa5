"""Starts `hearth serve` on free ports, and talks to it."""

import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BOUNDARY = "hearth-form-boundary"
FORM_HEADERS = {"Content-Type": f"multipart/form-data; boundary={BOUNDARY}"}
TRANSCRIPTIONS = "/v1/audio/transcriptions"


def wait_for[T](find: Callable[[], T | None], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (found := find()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"it did not happen within {seconds} s")
        time.sleep(0.01)
    return found


def form_body(audio: bytes | None, **fields: object) -> bytes:
    """A list becomes a field that is repeated."""
    values = [
        (name, each) for name, value in fields.items() for each in (value if isinstance(value, list) else [value])
    ]
    parts = [(f'name="{name}"', str(value).encode()) for name, value in values]
    if audio is not None:
        parts.append(('name="file"; filename="audio"', audio))
    opening = f"--{BOUNDARY}\r\nContent-Disposition: form-data; "
    body = b"".join(f"{opening}{names}\r\n\r\n".encode() + content + b"\r\n" for names, content in parts)
    return body + f"--{BOUNDARY}--\r\n".encode()


@dataclass(frozen=True)
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    log_path: Path

    @property
    def log(self) -> str:
        return self.log_path.read_text()

    def await_log(self, pattern: str) -> re.Match[str]:
        def find() -> re.Match[str] | None:
            ended = self.process.poll() is not None
            found = re.search(pattern, self.log, re.MULTILINE)
            if ended and not found:
                raise RuntimeError(f"the server ended without logging {pattern!r}:\n{self.log}")
            return found

        return wait_for(find)

    @property
    def port(self) -> int:
        return int(self.await_log(r"listening on http://\S+:(\d+)")[1])

    @property
    def wyoming_port(self) -> int:
        return int(self.await_log(r"listening on tcp://\S+:(\d+)")[1])

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def resident_megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6

    def kill(self) -> None:
        """An end that is meant, and so is no failure."""
        self.process.kill()
        self.process.wait()
        self.process.returncode = 0

    def connect(self, port: int | None = None) -> socket.socket:
        return socket.create_connection(("127.0.0.1", port or self.port), timeout=120)

    def send(
        self, method: str, path: str, body: bytes | None, headers: Mapping[str, str]
    ) -> http.client.HTTPConnection:
        """Leaves the reply unread."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)
        connection.request(method, path, body, dict(headers))
        return connection

    def request(self, method: str, path: str, body: bytes | None = None, headers: Mapping[str, str] = {}) -> Reply:
        with contextlib.closing(self.send(method, path, body, headers)) as connection:
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, path: str, headers: Mapping[str, str] = {}) -> Reply:
        return self.request("GET", path, headers=headers)

    def post(self, path: str, **fields: object) -> Reply:
        return self.request("POST", path, json.dumps(fields).encode(), {"Content-Type": "application/json"})

    def upload(self, audio: bytes | None, path: str = TRANSCRIPTIONS, **fields: object) -> Reply:
        return self.request("POST", path, form_body(audio, **fields), FORM_HEADERS)

    def loaded_models(self) -> list[str]:
        return sorted(model["model_name"] for model in self.get("/api/v1/health").json["all_models_loaded"])

    def metric(self, name: str) -> float:
        lines = (line.split(" ") for line in self.get("/metrics").text.splitlines())
        return next(float(words[1]) for words in lines if words[0] == f"hearth_{name}")


@contextlib.contextmanager
def serve(
    binary: Path,
    flags: Sequence[object],
    env: Mapping[str, object] = {},
    ready: bool = True,
    ports: tuple[int, int] = (0, 0),
) -> Iterator[Server]:
    command = [str(binary), "serve", "--port", str(ports[0]), "--wyoming-port", str(ports[1]), *map(str, flags)]
    environment = os.environ | {name: str(value) for name, value in env.items()}
    with tempfile.NamedTemporaryFile() as log, subprocess.Popen(command, stderr=log, env=environment) as process:
        try:
            server = Server(process, Path(log.name))
            server.await_log(" ready$" if ready else "listening on http")
            yield server
        finally:
            process.terminate()
        if process.wait() != 0:
            raise RuntimeError(f"the server ended with status {process.returncode}:\n{server.log}")
