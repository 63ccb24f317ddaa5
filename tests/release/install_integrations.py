"""install_integrations.py DOMAIN...: installs the packages of these integrations, and of those that always load.

It runs in Home Assistant's environment. Home Assistant would else install them while it starts.
"""

import json
import subprocess
import sys
from pathlib import Path

import homeassistant
from homeassistant.const import Platform

PACKAGE = Path(homeassistant.__file__).parent
ALWAYS_LOADED = ["frontend", "backup", "analytics", "hardware", "logger", "network", "person", "recorder", "isal"]


def requirements_of(domains):
    pending, seen, requirements = list(domains), set(), set()
    while pending:
        if (domain := pending.pop()) in seen:
            continue
        seen.add(domain)
        manifest = json.loads((PACKAGE / "components" / domain / "manifest.json").read_text())
        requirements.update(manifest.get("requirements", []))
        pending += manifest.get("dependencies", []) + manifest.get("after_dependencies", [])
    return sorted(requirements)


# The page is never opened, so an older one will do where an index lacks the newest.
wanted = [
    each.replace("frontend==", "frontend<=") for each in requirements_of([*sys.argv[1:], *ALWAYS_LOADED, *Platform])
]
subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", *wanted], check=True)
