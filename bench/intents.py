"""Judges transcripts by what Home Assistant's matcher, hassil, would make of them."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

import yaml
from hassil import Intents, SlotList, TextSlotList, recognize_best
from home_assistant_intents import get_intents

type Home = dict[str, list[dict[str, Any]]]


class Outcome(Enum):
    RIGHT = "right"
    MISS = "miss"
    WRONG = "wrong action"


@dataclass(frozen=True)
class Action:
    intent: str
    slots: dict[str, object]


def read_yaml(path: Path) -> Any:
    return yaml.safe_load(path.read_text(encoding="utf-8"))


def slot_list(things: list[dict[str, Any]]) -> SlotList:
    values = [
        (spoken, thing["name"], {"domain": thing["domain"]} if "domain" in thing else {})
        for thing in things
        for spoken in (thing["name"], *thing.get("aliases", ()))
    ]
    return TextSlotList.from_tuples(values, allow_template=False)


class Matcher:
    def __init__(self, sentences: dict[str, Any], home: Home | None = None) -> None:
        self._intents = Intents.from_dict(sentences)
        keys = {"name": "entities", "area": "areas", "floor": "floors"}
        self._lists = {} if home is None else {name: slot_list(home.get(key, [])) for name, key in keys.items()}

    @classmethod
    def of_home(cls, language: str, home: Home) -> "Matcher":
        sentences = get_intents(language)
        assert sentences is not None, f"Home Assistant has no sentences in {language}"
        return cls(sentences, home)

    def action(self, text: str) -> Action | None:
        # The area is that of the satellite which heard the command.
        result = recognize_best(text, self._intents, slot_lists=self._lists, intent_context={"area": "here"})
        if result is None:
            return None
        values = {name: entity.value for name, entity in result.entities.items()}
        folded = {name: value.casefold() if isinstance(value, str) else value for name, value in values.items()}
        return Action(result.intent.name, folded)

    def judge(self, text: str, reference: str) -> Outcome:
        action = self.action(text)
        if action is None:
            return Outcome.MISS
        return Outcome.RIGHT if action == self.action(reference) else Outcome.WRONG

    def judge_slots(self, text: str, slots: dict[str, str]) -> Outcome:
        action = self.action(text)
        if action is None:
            return Outcome.MISS
        found = all(action.slots.get(name) == value.casefold().strip() for name, value in slots.items())
        return Outcome.RIGHT if found else Outcome.WRONG
