from functools import cache

import pytest

from hearth_runs import Probe
from references import Reference, model_folder


@pytest.fixture(scope="session")
def probe(hearth_binary):
    return Probe(hearth_binary)


@pytest.fixture(scope="session")
def folder_of():
    """The folder of one of OpenAI's models, by its short name."""
    return cache(model_folder)


@pytest.fixture(scope="session")
def reference_of(folder_of):
    return cache(lambda name: Reference.load(folder_of(name)))
