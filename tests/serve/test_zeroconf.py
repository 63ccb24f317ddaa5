"""Discovery, through the zeroconf package, on a private network that reaches nothing else."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from zeroconf import ServiceBrowser, ServiceStateChange, Zeroconf

from served import serve, wait_for

ADDRESS = "192.0.2.1"
PRIVATE_NETWORK = (
    f"ip link set lo up multicast on && ip address add {ADDRESS}/24 dev lo && ip route add 224.0.0.0/4 dev lo"
)


def discover(binary):
    """Runs inside that network."""
    kind, changes = "_wyoming._tcp.local.", {}
    with serve(binary, ["--host", "0.0.0.0"]) as server, Zeroconf(interfaces=[ADDRESS]) as browser:
        ServiceBrowser(browser, kind, [lambda name, state_change, **_: changes.update({state_change: name})])
        info = browser.get_service_info(kind, wait_for(lambda: changes.get(ServiceStateChange.Added), 20))
        found = {
            "name": info.name,
            "addresses": info.parsed_addresses(),
            "right_port": info.port == server.wyoming_port,
        }
        server.process.terminate()
        print(json.dumps(found | {"removed": wait_for(lambda: changes.get(ServiceStateChange.Removed), 20)}))


def test_the_server_is_found_and_says_goodbye(hearth_binary, monkeypatch):
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", f'{PRIVATE_NETWORK} && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make a private network with unshare and ip")
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2] / "bench"))
    found = json.loads(subprocess.check_output([*isolated, sys.executable, __file__, hearth_binary]))
    assert found["name"].startswith("hearth-") and found["removed"] == found["name"]
    assert found["addresses"] == [ADDRESS] and found["right_port"]


if __name__ == "__main__":
    discover(Path(sys.argv[1]))
