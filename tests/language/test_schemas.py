"""The reply grammar against jsonschema, in both directions."""

import datetime
import enum
import json
import uuid
from random import Random
from typing import Annotated, Literal

import pydantic
import pytest
from jsonschema import Draft202012Validator

from schema_probe import follow
from support.random_schemas import random_document, random_spelling, random_value


@pytest.mark.parametrize("seed", range(3))
def test_it_accepts_just_what_jsonschema_does(hearth_binary, seed):
    random = Random(seed)
    jobs = [
        (random_document(random), [random_spelling(random, random_value(random)) for _ in range(40)])
        for _ in range(150)
    ]
    verdicts = []
    for (schema, texts), result in zip(jobs, follow(hearth_binary, jobs), strict=True):
        valid = [Draft202012Validator(schema).is_valid(json.loads(text)) for text in texts]
        if "refused" in result:
            contradicts = any(cause in result["refused"] for cause in ("leaves no number", "above the maximum"))
            assert contradicts or not any(valid), (schema, result)
            continue
        wrong = [text for text, ours, theirs in zip(texts, result["accepts"], valid, strict=True) if ours != theirs]
        assert not wrong, schema
        verdicts += valid
    assert 1000 < sum(verdicts) < len(verdicts) - 1000


def finished(walks):
    return [walk for walk in walks if isinstance(walk, str)]


def test_whatever_a_random_model_finishes_is_valid(hearth_binary):
    random = Random(7)
    jobs = [(random_document(random) | {"type": ["object", "array"]}, []) for _ in range(150)]
    walks = []
    for (schema, _), result in zip(jobs, follow(hearth_binary, jobs, walks=4), strict=True):
        for reply in finished(result.get("walks", [])):
            assert Draft202012Validator(schema).is_valid(json.loads(reply)), (schema, reply)
        walks += result.get("walks", [])
    assert len(finished(walks)) > len(walks) / 2


class Colour(enum.Enum):
    RED = "red"
    ROSE = "rosé"


class Lamp(pydantic.BaseModel):
    kind: Literal["lamp"]
    colours: set[Colour]
    level: Annotated[float, pydantic.Field(ge=0.1, le=0.9)]


class Timer(pydantic.BaseModel):
    kind: Literal["timer"]
    code: Annotated[str, pydantic.Field(pattern=r"^[A-Z]{2}-\d{3}$")]
    seconds: Annotated[int, pydantic.Field(gt=0, lt=1700000100, multiple_of=5)] | None


class Plan(pydantic.BaseModel):
    day: datetime.date
    at: datetime.time
    id: uuid.UUID
    step: Annotated[Lamp | Timer, pydantic.Field(discriminator="kind")]


def test_a_random_model_always_fills_a_pydantic_model(hearth_binary):
    [result] = follow(hearth_binary, [(Plan.model_json_schema(), [])], walks=30)
    assert not [walk for walk in result["walks"] if isinstance(walk, dict)]
    steps = [Plan.model_validate_json(reply).step for reply in finished(result["walks"])]
    assert len(steps) > 20 and {step.kind for step in steps} == {"lamp", "timer"}
