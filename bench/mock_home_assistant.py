"""As much of Home Assistant's WebSocket API as Hearth uses. tests/release has the real one."""

import contextlib
import json
import threading
from collections.abc import Iterator
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection, serve

TOKEN = "a-very-secret-token"


class MockHomeAssistant:
    def __init__(self) -> None:
        self.port = 0
        # By entity id: its friendly name, and its entry in the registry.
        self.entities: dict[str, tuple[str, Any]] = {}
        self.hidden: set[str] = set()
        self.areas: list[dict[str, Any]] = []
        self.triggers: list[str] = []
        # The error for each type of command.
        self.refusals: dict[str, Any] = {}
        self.links: list[ServerConnection] = []

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def result_of(self, command: dict[str, Any]) -> object:
        exposure = {id: {"conversation": id not in self.hidden} for id in self.entities}
        return {
            "get_states": [
                {"entity_id": id, "attributes": {"friendly_name": name}} for id, (name, _) in self.entities.items()
            ],
            "homeassistant/expose_entity/list": {"exposed_entities": exposure},
            "config/entity_registry/get_entries": {id: self.entities[id][1] for id in command.get("entity_ids", [])},
            "config/area_registry/list": self.areas,
            "conversation/sentences/list": {"trigger_sentences": self.triggers},
            "get_config": {"language": "en"},
            "subscribe_events": None,
        }[command["type"]]

    def answer(self, link: ServerConnection) -> None:
        with contextlib.suppress(ConnectionClosed):
            link.send(json.dumps({"type": "auth_required"}))
            given = json.loads(link.recv())["access_token"]
            link.send(json.dumps({"type": "auth_ok"} if given == TOKEN else {"type": "auth_invalid", "message": given}))
            self.links.append(link)
            for command in map(json.loads, link):
                reply = {"success": False, "error": self.refusals.get(command["type"], {"code": "unknown_command"})}
                with contextlib.suppress(KeyError):
                    if command["type"] not in self.refusals:
                        reply = {"success": True, "result": self.result_of(command)}
                link.send(json.dumps({"id": command["id"], "type": "result", **reply}))

    def announce_change(self) -> None:
        self.links[-1].send(json.dumps({"id": 1, "type": "event", "event": {}}))


@contextlib.contextmanager
def mock_home_assistant(port: int = 0) -> Iterator[MockHomeAssistant]:
    mock = MockHomeAssistant()
    with serve(mock.answer, "127.0.0.1", port, max_size=None, close_timeout=0.1) as server:
        mock.port = server.socket.getsockname()[1]
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield mock
        finally:
            server.shutdown()
            for link in mock.links:
                link.close()
