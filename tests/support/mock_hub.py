"""A model hub, which is also a host of releases, on the loopback interface. It can misbehave as real ones do."""

import contextlib
import hashlib
import json
import re
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote, unquote, urlsplit

from support.loopback import serving


def is_large(name):
    """Large files have SHA-256 digests, and are sent by a second server."""
    return name.endswith((".safetensors", ".bin", ".rai", ".tar.gz"))


def digest(name, content):
    if is_large(name):
        return hashlib.sha256(content).hexdigest()
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def commit(files):
    return hashlib.sha1("".join(name + digest(name, content) for name, content in files.items()).encode()).hexdigest()


@dataclass
class Request:
    server: str
    method: str
    path: str
    range: str | None
    authorization: str | None


@dataclass
class Fault:
    """What goes wrong with one GET of a file."""

    drop_after: int | None = None
    stall: float = 0
    ignore_range: bool = False
    corrupt: bool = False
    extra: bytes = b""
    status: int | None = None
    headers: dict = field(default_factory=dict)


class MockHub:
    def __init__(self):
        self.url = self.storage_url = None
        self.repositories = {}  # id -> name -> content
        self.faults = {}  # file name -> one Fault for each coming GET
        self.header_overrides = {}
        self.commit_override = None
        self.token = None
        self.publishes_digests = True
        self.requests = []

    def downloads(self, name=""):
        """The GETs that reached the server that holds a file, or any file."""
        return [
            request
            for request in self.requests
            if request.method == "GET"
            and "/resolve/" in request.path
            and request.path.endswith(name)
            and is_large(request.path) == (request.server == "storage")
        ]


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    hub: MockHub
    role: str

    def log_message(self, *args):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def reply(self, status, body=b"", headers=None, sent=None):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:sent])

    def do_GET(self):
        hub, path = self.hub, unquote(urlsplit(self.path).path)
        authorization = self.headers["Authorization"]
        hub.requests.append(Request(self.role, self.command, path, self.headers["Range"], authorization))
        if self.role == "hub" and hub.token and authorization != f"Bearer {hub.token}":
            return self.reply(401, b"Unauthorized")
        if release := re.fullmatch(r"/repos/(.+)/releases/tags/[^/]+", path):
            return self.send_release(release[1])
        match = re.fullmatch(r"(?:/api/models)?/([^/]+/[^/]+)/(revision|resolve)/[^/]+/?(.*)", path)
        if not match or match[1] not in hub.repositories:
            return self.reply(404, b"Not found", {"X-Error-Code": "RepoNotFound"})
        files, name = hub.repositories[match[1]], match[3]
        sha = hub.commit_override or commit(files)
        if match[2] == "revision":
            listing = {"id": match[1], "sha": sha, "siblings": [{"rfilename": name} for name in files]}
            return self.reply(200, json.dumps(listing).encode())
        if name not in files:
            return self.reply(404, b"Not found", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": sha})

        content, etag = files[name], f'"{digest(name, files[name])}"'
        if self.role == "storage":
            return self.send_file(name, content, {"ETag": f'"{"0" * 64}"'})
        if not is_large(name):
            return self.send_file(name, content, {"ETag": f"W/{etag}", "X-Repo-Commit": sha})
        headers = {"X-Repo-Commit": sha, "X-Linked-Etag": etag, "X-Linked-Size": len(content)}
        self.reply(302, b"Found", headers | {"Location": hub.storage_url + quote(path)} | hub.header_overrides)

    do_HEAD = do_GET

    def send_release(self, repository):
        assets = [
            {
                "name": name,
                "size": len(content),
                "digest": f"sha256:{digest(name, content)}" if self.hub.publishes_digests else None,
                "browser_download_url": f"{self.hub.url}/{repository}/resolve/main/{name}",
            }
            for name, content in self.hub.repositories[repository].items()
        ]
        self.reply(200, json.dumps({"assets": assets}).encode())

    def send_file(self, name, content, headers):
        faults = self.hub.faults.get(name)
        fault = faults.pop(0) if faults and self.command == "GET" else Fault()
        if fault.status:
            return self.reply(fault.status, b"An error page", fault.headers)
        if fault.corrupt:
            content = content[:-1] + bytes([content[-1] ^ 1])
        first = 0
        if self.headers["Range"] and not fault.ignore_range:
            first = int(re.fullmatch(r"bytes=(\d+)-", self.headers["Range"])[1])
            headers["Content-Range"] = f"bytes {first}-{len(content) - 1}/{len(content)}"
        self.reply(206 if first else 200, content[first:] + fault.extra, headers, sent=fault.drop_after)
        time.sleep(fault.stall)
        self.close_connection = fault.drop_after is not None


@contextlib.contextmanager
def mock_hub(tls=None):
    hub = MockHub()
    front, storage = (type("Handler", (Handler,), {"hub": hub, "role": role}) for role in ["hub", "storage"])
    with serving(front, tls) as hub.url, serving(storage, tls) as storage_url:
        # Another name for the same interface, so that clients see a change of host.
        hub.storage_url = storage_url.replace("127.0.0.1", "localhost")
        yield hub
