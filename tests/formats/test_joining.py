import gzip
from itertools import product
from pathlib import Path

import pytest

from brimpy.errors import BrimpyError
from brimpy.formats import registry
from brimpy.formats.options import ReadOptions
from brimpy.formats.several import read_each
from tests.support.formats import write


def log(rows, path="conn", hour=0):
    return f"#separator \\x09\n#path\t{path}\n#open\t{hour}\n#fields\tn\ts\n#types\tint\tstring\n{rows}"


TEXTS = [
    log("1\ta\n#close\t1\n"),
    log("2\tb\n3\tc\n", hour=1),
    log("4\td\n", path="dns"),
    log("5\te\nbad\tf\n6\tg\n"),
    log("7\tunended"),
    log("8\th\n#path\tother\n9\ti\n"),
    log("#close\t1\n"),
    "#fields\tn\ts\n#types\tint\tstring\n10\tj\n",
    '{"a":1,"a":2}',
    '\ufeff{"a":1.5}\n{"b":[1]}\n',
    '{"a":[{}',
    '{"a":{"b":1}\n',
    '{"b":2}]}\n',
    '{"a":1} /* }',
    '{"a":1} */ {"c":1}',
    '{"a":"}',
    '{"a":1,"a":2}\n{a:3}\n',
    '{"type":{"kind":"primitive","name":"int64"},"value":"1"}\n',
    "a,b\n1,2\n",
    "",
]


def saved(folder, texts):
    paths = [folder / f"{number}.log" for number in range(len(texts))]
    for number, (path, text) in enumerate(zip(paths, texts, strict=True)):
        path.write_bytes(gzip.compress(text.encode()) if number % 3 == 2 else text.encode())
    return list(map(str, paths))


def one_by_one(names, options):
    return (registry.read(name, options) for name in names)


def events_of(reader, names, skip):
    events = []
    on_bad = (lambda bad: events.append(str(bad))) if skip else None
    for batches in reader(names, ReadOptions(on_bad=on_bad, on_doubt=events.append)):
        try:
            for batch in batches:
                events.extend(write([batch]).splitlines())
        except BrimpyError as error:
            events.append(str(error))
    return events


@pytest.mark.parametrize("skip", [False, True])
def test_any_two_neighbours_read_as_they_do_apart(tmp_path, skip):
    names = saved(tmp_path, TEXTS)
    apart = names[TEXTS.index("")]
    order = [name for pair in product(names, repeat=2) for name in (apart, *pair)]
    assert events_of(read_each, order, skip) == events_of(one_by_one, order, skip)


@pytest.mark.parametrize("text", [lambda hour: log(f"{hour}\ta\n#close\t{hour}\n", hour=hour), '{{"n":{}}}'.format])
def test_files_of_a_kind_and_label_share_a_pass(tmp_path, text):
    names, sizes = saved(tmp_path, list(map(text, range(6)))), []
    files = read_each(names, ReadOptions(progress=sizes.append), lambda name: str(name in names[4:]))
    assert [list(map(len, batches)) for batches in files] == [[1], [3], [], [], [2], []]
    assert sum(sizes) == sum(Path(name).stat().st_size for name in names)


def test_a_small_file_that_expands_greatly_is_read_whole(tmp_path):
    rows = 1 << 18
    names = saved(tmp_path, ['{"n":1}\n', '{"n":1}\n', '{"n":1}\n' * rows])
    assert [sum(map(len, batches)) for batches in read_each(names, ReadOptions())] == [1, 1, rows]
