"""Seeded random JSON schemas, and values from a world so small that many of them fit."""

import json

KEYS = ["a", "ab", "b", "é"]
STRINGS = ["", "a", "ab", "abc", "b", "Küche", "😀", 'a"\n', "12"]
NUMBERS = [0, 1, 2, 5, 10, 12, -1, -7, 0.5, 0.25, 2.5, -0.75, 100, 1700000120]
TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"]
PATTERNS = ["^a", "b$", "^[a-c]{1,2}$", "^[0-9]+$", "ü", "^(a|ab|Küche)$"]


def random_value(random, depth=2):
    kind = random.choice(["literal", "number", "string"] + ["array", "object", "object"] * (depth > 0))
    if kind == "array":
        return [random_value(random, depth - 1) for _ in range(random.randrange(4))]
    if kind == "object":
        return {key: random_value(random, depth - 1) for key in random.sample(KEYS, random.randrange(4))}
    return random.choice({"literal": [None, True, False], "number": NUMBERS, "string": STRINGS}[kind])


def random_spelling(random, value):
    layout = random.choice([{}, {"indent": 2}, {"indent": "\t"}, {"separators": (",", ":")}])
    return json.dumps(value, ensure_ascii=random.random() < 0.5, **layout)


def random_schema(random, depth=2, may_refer=True):
    def inner():
        return random_schema(random, depth - 1, may_refer)

    def some(make):
        return lambda: [make() for _ in range(random.randint(1, 3))]

    def one_of(choices):
        return lambda: random.choice(choices)

    def keys():
        return random.sample(KEYS, random.randint(1, 2))

    makers = {
        "type": lambda: random.sample(TYPES, random.randint(1, 3)),
        "enum": some(lambda: random_value(random, 1)),
        "const": lambda: random_value(random, 1),
        "multipleOf": one_of([2, 5, 0.25]),
        "pattern": one_of(PATTERNS),
        "uniqueItems": lambda: True,
        "required": keys,
        "dependentRequired": lambda: {random.choice(KEYS): keys()},
    }
    makers |= dict.fromkeys(["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"], one_of(NUMBERS))
    makers |= {end + noun: one_of([0, 1, 2]) for end in ("min", "max") for noun in ("Length", "Items", "Properties")}
    nested = dict.fromkeys(["items", "contains", "additionalProperties", "propertyNames", "not", "if"], inner)
    nested |= dict.fromkeys(["allOf", "anyOf", "oneOf", "prefixItems"], some(inner))
    nested |= {
        "properties": lambda: {key: inner() for key in keys()},
        "patternProperties": lambda: {random.choice(PATTERNS): inner()},
        "dependentSchemas": lambda: {random.choice(KEYS): inner()},
    }
    if may_refer:
        nested["$ref"] = lambda: "#/$defs/shared"
    if random.random() < 0.05:
        return random.random() < 0.5
    schema = {key: makers[key]() for key in random.sample(list(makers), random.randint(0, 2))}
    if depth > 0:
        schema |= {key: nested[key]() for key in random.sample(list(nested), random.randint(1, 2))}
    if "if" in schema:
        schema |= {"then": inner(), "else": inner()}
    return schema


def random_document(random):
    return {"allOf": [random_schema(random)], "$defs": {"shared": random_schema(random, 1, may_refer=False)}}
