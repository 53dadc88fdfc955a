"""Records in far more shapes than a family could have vectors for."""

import json
import random


def _value(name, number):
    return (number, f"text {number}", number % 2 == 0, None if number % 3 else number + 0.5, [number])[name % 5]


def _unrelated(chance, number):
    name = chance.randrange(700)
    return {"k": number, f"f{name}": _value(name, number)}


def _overlapping(chance, number):
    names = random.Random(chance.randrange(600)).sample(range(800), 4)
    return {"k": number, **{f"f{name}": _value(name, number) for name in names}}


def _optional(chance, number):
    return {"k": number, **{f"f{name}": _value(name, number) for name in range(10) if chance.random() < 0.5}}


def _nested(chance, number):
    name = chance.randrange(600)
    return {"k": number, f"f{name}": {f"g{name}": _value(name, number), "x": {}}}


def _among_common(chance, number):
    common = [{"k": number, "f7": "common"}, {"k": number, "a.b": 1, "_path": "log", "ts": 1}]
    return chance.choice(common) if chance.random() < 0.4 else chance.choice([_unrelated, _nested])(chance, number)


KINDS = {make.__name__.strip("_"): make for make in (_unrelated, _overlapping, _optional, _nested, _among_common)}


def many_shapes(kind, count):
    """The field `k` numbers them."""
    chance = random.Random(kind)
    return [KINDS[kind](chance, number) for number in range(count)]


def as_json(records):
    return "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
