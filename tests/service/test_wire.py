import io
import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from brimpy.errors import BrimpyError
from brimpy.formats.zson import parse_values
from brimpy.model import types
from brimpy.model.combine import BATCH_ROWS, concat
from brimpy.model.values import Value, column_of, constant, from_values
from brimpy.model.vectors import indexed
from brimpy.service.opening import open_lake
from brimpy.service.wire.batches import decode_batch, encode_batch
from brimpy.service.wire.frames import MEDIA_TYPE, Garbled, Kind, frame, json_frame, read_frames
from tests.support import strategies
from tests.support.lakes import lines
from tests.support.web import Answer, serving

SAMPLE = parse_values('{a:1,b:["x",null],c:{d:true}} {a:"é",e:|{1:2.}|} 7 {a:null,u:1((int64,string))} "s"')


def carried(batch):
    return concat(map(decode_batch, encode_batch(batch)))


@settings(max_examples=40)
@given(st.lists(strategies.values(), min_size=1, max_size=6), st.integers(0, 5))
def test_any_values_and_any_slice_of_them_come_through(values, start):
    batch = from_values(values * 2)
    for form in (batch, batch.slice(min(start, len(values)), len(batch)), indexed(batch, np.array([0, 1, 0] * 5))):
        assert lines([carried(form)]) == lines([form])


def test_a_slice_travels_without_the_rest_of_its_column():
    column = column_of(types.ArrayType(types.STRING), [(str(n) * 9,) for n in range(5000)])
    (part,) = encode_batch(column.slice(4000, 4001))
    assert (len(part) < 300, lines([decode_batch(part)])) == (True, [f'["{"4000" * 9}"]'])


def test_a_long_batch_comes_in_parts():
    parts = list(map(decode_batch, encode_batch(constant(Value(types.INT64, 7), 2 * BATCH_ROWS + 1))))
    assert (sum(map(len, parts)), max(map(len, parts))) == (2 * BATCH_ROWS + 1, BATCH_ROWS)


def test_a_damaged_batch_is_refused_or_is_a_sound_one():
    (content,), chance, refused = encode_batch(SAMPLE), random.Random(1), 0
    for _ in range(400):
        damaged = bytearray(content)
        damaged[chance.randrange(len(damaged))] = chance.choice(b"0129-[\0\x7f\xff")
        try:
            batch = decode_batch(bytes(damaged))
        except BrimpyError:
            refused += 1
        else:
            assert len(batch.take(np.arange(len(batch)))) == len(SAMPLE)
    assert refused > 200


def test_a_frame_cannot_claim_more_than_it_could_hold():
    assert [each.content for each in read_frames(io.BytesIO(frame(Kind.BYTES, bytes(10**6))))] == [bytes(10**6)]
    with pytest.raises(Garbled):
        next(read_frames(io.BytesIO(b"\x02\x01\0\0\0\0\0\0\x10\0")))


@pytest.mark.parametrize("missing", [1, len(json_frame(Kind.RESULT, {}))])
def test_a_reply_that_a_proxy_has_ended_early_is_no_result(missing):
    whole = frame(Kind.STARTED) + frame(Kind.BATCH, *encode_batch(SAMPLE)) + json_frame(Kind.RESULT, {})

    def respond(request):
        body = json_frame(Kind.RESULT, 1) if request.path.endswith("version") else whole[:-missing]
        return Answer(body, headers={"Content-Type": MEDIA_TYPE})

    with serving(respond) as url, pytest.raises(BrimpyError, match="cut off"):
        list(open_lake(url).query("pass"))
