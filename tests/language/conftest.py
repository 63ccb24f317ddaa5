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

    def encode(self, model, texts):
        return self.ask(["encode", model], texts)

    def render(self, template, **variables):
        return self.ask(["render"], [[template, variables]])[0]


@pytest.fixture
def probe(hearth_binary, tmp_path):
    return TextProbe(hearth_binary.with_name("hearth_text_probe"), tmp_path / "logits.f32")
