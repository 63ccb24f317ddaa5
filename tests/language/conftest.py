import json
import subprocess

import numpy as np
import pytest


class TextProbe:
    def __init__(self, binary, scratch):
        self.binary, self.scratch = binary, scratch

    def ask(self, arguments, given):
        return json.loads(subprocess.check_output([self.binary, *arguments], input=json.dumps(given).encode()))

    def logits(self, model, ids, precision="f32"):
        subprocess.run([self.binary, "logits", model, precision, self.scratch, *map(str, ids)], check=True)
        return np.fromfile(self.scratch, np.float32).reshape(len(ids), -1)

    def see(self, model, parts, precision="f32", detail="auto", causal=False):
        """The ids and logits of one message, whose parts are texts and the paths of images."""
        given = [part if isinstance(part, str) else {"file": str(part)} for part in parts]
        ids = self.ask(["see", model, precision, self.scratch], {"parts": given, "detail": detail, "causal": causal})
        return ids, np.fromfile(self.scratch, np.float32).reshape(len(ids), -1)

    def views(self, model, path, detail):
        subprocess.run([self.binary, "views", model, detail, self.scratch, path], check=True)
        return np.fromfile(self.scratch, np.uint8)

    def pixels(self, path):
        size = self.ask(["pixels", path, self.scratch], None)
        return np.fromfile(self.scratch, np.uint8).reshape(*size, 3).astype(int)

    def encode(self, model, texts):
        return self.ask(["encode", model], texts)

    def render(self, template, **variables):
        return self.ask(["render"], [[template, variables]])[0]


@pytest.fixture
def probe(hearth_binary, tmp_path):
    return TextProbe(hearth_binary.with_name("hearth_text_probe"), tmp_path / "logits.f32")
