import base64
import json

import pytest

MESSAGE = {
    "name": {"first": "Åsa", "last": "Berg"},
    "tags": ["a", "b", "a", 3, None, {"k": 1.0}],
    "none": [],
    "flag": True,
    "time": "2024-05-01T10:00:00Z",
    "packed": base64.b64encode(b' {"user": {"ids": [7, 8]}}\n').decode(),
    "@timestamp": "now",
    "id.orig_h": "10.0.0.1",
    "7": "seven",
    "a,b;c": "odd",
    'x") | yield ("': "quoted",
    "this": "own",
    "pets": [
        {"kind": "cat", "age": 3, "toys": ["ball", "box"]},
        {"kind": "cow; (big)", "age": 12.5, "toys": ["bell"], "tame": False},
        {"age": "old", "kind": None},
    ],
}


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        ("", ["__all__"]),
        ("name.last", ["Berg"]),
        ("name|last", ["Berg"]),
        ("name", ['{"first":"Åsa","last":"Berg"}']),
        ("name.last.deeper", ["__missing__"]),
        ("tags", ["a", "a", "b", "3", "null", '{"k":1}']),
        ("none", ["__missing__"]),
        ("flag, name.last,absent", ["true", "Berg"]),
        ("flag;absent;name.last", ["true;__missing__;Berg"]),
        ("absent,none,tags,flag;flag", ["a;true"]),
        ("tags.1", ["b"]),
        ("tags.9", ["__missing__"]),
        ("7", ["seven"]),
        ("tags.#", ["6"]),
        ("name.#", ["__missing__"]),
        ("@timestamp", ["now"]),
        ("this", ["own"]),
        (r"id\.orig_h", ["10.0.0.1"]),
        ("id.orig_h", ["10.0.0.1"]),
        (r"a\,b\;c", ["odd"]),
        (r'x") \| yield ("', ["quoted"]),
        ("na*.l?st", ["Berg"]),
        ("*.last", ["Berg"]),
        ("pets.#.kind", ["cat", "cow; (big)", "null"]),
        ("pets.#.toys.0", ["ball", "bell"]),
        ("pets.#.toys|0", ["ball", "box"]),
        ("pets.#.toys|#", ["2"]),
        ("pets.#.toys|@flatten", ["ball", "box", "bell"]),
        ("pets.#(age>3).kind", ["cow; (big)"]),
        ("pets.#(age<=12.5)#.age", ["3", "12.5"]),
        ('pets.#(kind=="cow; (big)").age', ["12.5"]),
        ('pets.#(kind%"c*")#.age', ["3", "12.5"]),
        ('pets.#(kind!%"ca?")#.age', ["12.5"]),
        ("pets.#(tame==false).age", ["12.5"]),
        ("pets.#(toys)#|#", ["2"]),
        ('pets.#(toys.#(=="box")).kind', ["cat"]),
        ("pets.#(age==99).kind", ["__missing__"]),
        ("time|@trim:10", ["2024-05-01"]),
        ("name.first.@trim:1", ["Å"]),
        ("flag|@trim:1", ["true"]),
        ("absent|@trim:1", ["__missing__"]),
        ("pets.#.toys.0.@trim:2", ["ba", "be"]),
        ("packed|@base64d", ['{"user": {"ids": [7, 8]}}']),
        ("packed|@base64d:user.ids.1", ["8"]),
        ("packed|@base64d:nobody", ["__missing__"]),
        ("packed|@base64d|@fromstr|user.ids", ["7", "8"]),
        ("time|@base64d,flag|@base64d:k", ["2024-05-01T10:00:00Z", "true"]),
        ("name|@keys", ["first", "last"]),
        ("name.@values", ["Åsa", "Berg"]),
        ("@this.flag", ["true"]),
    ],
)
def test_what_a_path_finds(dig, paths, expected):
    found = dig.counts("file", f"--paths={paths}", dig.write("a.json", MESSAGE))
    assert found == {value: expected.count(value) for value in expected}


def test_a_batch_gives_what_its_messages_do_alone(dig):
    shapes = [MESSAGE, {"pets": None}, {"pets": {"age": 1}}, {"pets": [1, [2]]}, {"pets": []}, [1], "text", MESSAGE]
    dig.write("a.json", *shapes)
    assert dig.counts("file", "--paths=pets.#(age>0)#.toys.#", "a.json") == {"1": 2, "2": 2, "__missing__": 6}
    missing = dig("file", "--paths=pets.#.age;nothing", "--print-missing", "a.json")
    assert [json.loads(line) for line in missing.splitlines()] == shapes[1:-1]


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ("a|@trim", "@trim needs the length"),
        ("a|@trim:-1", "@trim needs the length"),
        ("a|@upper", "no modifier @upper; there are @base64d"),
        ("a.@reverse", "no modifier @reverse"),
        ("a|@keys:1", "takes no argument"),
        ("a.#(b==1", "is not closed"),
        ('a.#(b=="\\x")', "is not a JSON string"),
        ("a.#(b==~true)", "not supported"),
        ("{a,b}", "needs a backslash"),
        ("a" + ".0" * 60, "more than 50 steps"),
        ("#(" * 60 + ")" * 60, "more than 50 levels"),
        ("a|" + "@base64d:" * 2000, "more than 50"),
        ("a;" * 40, "at most 32"),
        ("a\udcff", "not UTF-8"),
    ],
)
def test_mistakes(dig, paths, message):
    assert not dig("file", f"--paths={paths}", dig.write("a.json", MESSAGE), status=1)
    assert message in dig.errors
