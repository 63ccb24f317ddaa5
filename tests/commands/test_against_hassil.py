"""Seeded sentences of Home Assistant's own templates mean the same to hassil after Hearth has rewritten them."""

import json
import random
import subprocess

import pytest
from hassil import Intents, RangeSlotList, WildcardSlotList
from hassil.expression import Alternative, ListReference, Permutation, RuleReference, TextChunk
from home_assistant_intents import get_intents, get_languages

from intents import Matcher

DOMAINS = ["light", "fan", "cover", "lock", "climate", "media_player", "todo", "scene", "script", "sensor", "vacuum"]
HOME = {
    "floors": [{"name": "Zorvan"}],
    "areas": [{"name": "Quilmo", "aliases": ["Brixen Vale"]}],
    "entities": [{"name": f"Xan{domain.replace('_', '')}", "domain": domain} for domain in DOMAINS],
}


def sample(expression, intents, block, dice):
    def again(inner):
        return sample(inner, intents, block, dice)

    if isinstance(expression, TextChunk):
        return expression.text
    if isinstance(expression, RuleReference):
        return again((intents.expansion_rules | block.expansion_rules)[expression.rule_name].expression)
    if isinstance(expression, Alternative):
        return again(dice.choice(expression.items))
    if isinstance(expression, Permutation):
        return " ".join(map(again, dice.sample(expression.items, len(expression.items))))
    if not isinstance(expression, ListReference):
        return "".join(map(again, expression.items))
    if expression.list_name == "name":
        return "Xan" + dice.choice(block.requires_context.get("domain", DOMAINS)).replace("_", "")
    if expression.list_name in ("area", "floor"):
        return "Zorvan" if expression.list_name == "floor" else dice.choice(["Quilmo", "Brixen Vale"])
    if expression.is_inline_range:
        return str(expression.get_inline_range()[0])
    values = (intents.slot_lists | block.slot_lists)[expression.list_name]
    if isinstance(values, WildcardSlotList):
        return " plovak "
    if isinstance(values, RangeSlotList):
        return str(dice.choice(list(values.get_numbers())))
    return again(dice.choice(values.values).text_in)


@pytest.mark.parametrize("language", get_languages())
def test_a_sentence_keeps_its_meaning(hearth_binary, tmp_path, language):
    intents, dice = Intents.from_dict(get_intents(language)), random.Random(language)
    blocks = [block for intent in intents.intents.values() for block in intent.data if block.sentences]
    texts = [
        sample(dice.choice(block.sentences).expression, intents, block, dice) for block in dice.choices(blocks, k=12)
    ]
    matcher = Matcher.of_home(language, HOME)
    meanings = {text: meaning for raw in texts if (meaning := matcher.action(text := " ".join(raw.split())))}
    assert meanings

    (tmp_path / "home.json").write_text(json.dumps(HOME))
    command = [hearth_binary.with_name("hearth_sentence_probe"), tmp_path / "home.json", language]
    written = subprocess.run(command, input="\n".join(meanings), capture_output=True, text=True, check=True).stdout
    assert {text: matcher.action(ours) for text, ours in zip(meanings, written.splitlines(), strict=True)} == meanings
