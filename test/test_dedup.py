"""dedup, dedup_compact and dedup_bytes, against window functions and NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from test.big_arrays import fetch_array
from test.samples import SAMPLES, create_column

pytestmark = pytest.mark.usefixtures("sample_types")


def assert_dedup_like_a_window_function(db, element, zero):
    """Over the table entries(position, value), comparing bits, which `=` would not."""
    zero = f"{zero}::{element}"
    [(results, expected, distinct, kept)] = db.execute(
        f"""WITH marked AS (
                SELECT *, row_number() OVER (PARTITION BY value ORDER BY position) = 1 AS first,
                       first_value(value) OVER (ORDER BY position) AS fill
                FROM entries),
            arrays AS (
                SELECT array_agg(value ORDER BY position) AS a,
                       array_agg(CASE WHEN first THEN value ELSE {zero} END ORDER BY position) AS z,
                       array_agg(CASE WHEN first THEN value ELSE fill END ORDER BY position) AS f,
                       array_agg(value ORDER BY position) FILTER (WHERE first) AS c
                FROM marked)
            SELECT ARRAY[array_send(dedup(a)), array_send(dedup(a, a[1])),
                         array_send(dedup_compact(a))],
                   ARRAY[array_send(z), array_send(f), array_send(c)],
                   (SELECT count(*) FROM (SELECT DISTINCT value FROM entries) AS d),
                   cardinality(dedup_compact(a))
            FROM arrays""",
        binary=True,
    )
    assert kept == distinct
    # The first eight bytes tell whether the array has a bitmap of NULLs, needed or not.
    assert [result[8:] for result in results] == [array[8:] for array in expected]


@pytest.mark.parametrize("element", SAMPLES)
@pytest.mark.parametrize(("rows", "pool"), [(80, 10), (20_000, 4000)])
def test_every_type(db, element, rows, pool):
    sample = SAMPLES[element]
    create_column(db, "entries", sample, rows, pool)
    assert_dedup_like_a_window_function(db, sample.type, sample.zero)


@pytest.mark.parametrize("element", SAMPLES)
@pytest.mark.parametrize("rows", [100, 6000])
def test_slices_of_every_type(db, element, rows):
    sample = SAMPLES[element]
    create_column(db, "firsts", sample, rows, pool=3)
    create_column(db, "seconds", sample, rows, pool=rows // 50)
    zero = f"{sample.zero}::{sample.type}"
    [(results, expected)] = db.execute(
        f"""WITH marked AS (
                SELECT position, ARRAY[a.value, b.value]::{sample.type}[] AS slice,
                       row_number() OVER (PARTITION BY a.value, b.value ORDER BY position) = 1
                           AS first
                FROM firsts AS a JOIN seconds AS b USING (position)),
            arrays AS (
                SELECT array_agg(slice ORDER BY position) AS a,
                       array_agg(CASE WHEN first THEN slice ELSE array_fill({zero}, '{{2}}') END
                                 ORDER BY position) AS z,
                       array_agg(slice ORDER BY position) FILTER (WHERE first) AS c
                FROM marked)
            SELECT ARRAY[dedup(a)::text, dedup_compact(a)::text], ARRAY[z::text, c::text]
            FROM arrays"""
    )
    assert results == expected


@given(values=st.lists(st.none() | st.integers(-3, 3)), fill=st.none() | st.integers(-3, 3))
def test_small_arrays(db, values, fill):
    [results] = db.execute(
        "SELECT dedup(a), dedup(a, %s::int), dedup_compact(a) FROM CAST(%s AS int[]) AS a",
        [fill, values],
    )
    assert results == (
        [0 if value in values[:i] else value for i, value in enumerate(values)],
        [fill if value in values[:i] else value for i, value in enumerate(values)],
        list(dict.fromkeys(values)),
    )


def first_occurrences(elements):
    """Of the slices of the first dimension, compared by their bytes."""
    rows = elements.reshape(len(elements), -1)
    width = rows[0].nbytes
    keys = rows.view(f"u{width}" if width in (1, 2, 4, 8) else f"V{width}").ravel()
    first = np.zeros(len(keys), dtype=bool)
    first[np.unique(keys, return_index=True)[1]] = True
    return first


@pytest.mark.parametrize(
    ("count", "of_n"),
    [
        (3_000_001, "hashint4(n) % 150000"),
        (1_000_000, "7"),
        (1_000_000, "n::bigint << 32"),
        (1_000_000, "hashint4(n)::bit(16)::int - 32768"),
        (1_000_000, "(hashint4(n) % 30000)::smallint"),
        (1_000_000, "(n / 3)::float8"),
        (300_000, "ARRAY[hashint4(n) % 20, hashint4(-n) % 20, n % 50]::smallint[]"),
        (300_000, "ARRAY[0, 0, 0, 0, hashint4(n) % 9000]"),
    ],
)
def test_millions(db, count, of_n):
    db.execute(
        f"""CREATE TEMP TABLE frame AS
            SELECT array_agg({of_n}) AS a FROM (SELECT generate_series(1, {count}) AS n) AS s"""
    )
    elements = fetch_array(db, "SELECT a FROM frame")
    first = first_occurrences(elements)
    assert_array_equal(fetch_array(db, "SELECT dedup_compact(a) FROM frame"), elements[first])
    elements[~first] = 0
    assert_array_equal(fetch_array(db, "SELECT dedup(a) FROM frame"), elements)


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 33, 1000, 65536])
@pytest.mark.parametrize("size", [200, 2_000_000])
def test_bytes(db, width, size):
    random, count = np.random.default_rng(width), max(size // width, 5)
    pool = random.integers(0, 256, (count // 3 + 2, width), dtype=np.uint8)
    pool[0], pool[1] = 0, 255
    elements = random.choice(pool, count)
    # Elements that differ in a single bit, anywhere.
    elements[np.arange(0, count, 4), random.integers(0, width, (count + 3) // 4)] ^= 1
    first = first_occurrences(elements)

    query = "SELECT dedup_bytes(%(data)s, %(width)s), dedup_bytes(%(data)s, %(width)s, true)"
    [results] = db.execute(query, {"data": elements.tobytes(), "width": width}, binary=True)
    zeroed, compacted = (np.frombuffer(result, np.uint8).reshape(-1, width) for result in results)
    assert_array_equal(zeroed, elements * first[:, None])
    assert_array_equal(compacted, elements[first])


def test_byte_that_first_appears_at_the_very_end(db):
    data = bytes(range(255)) * 20_000 + b"\xff"
    [(distinct,)] = db.execute("SELECT dedup_bytes(%s, compact => true)", [data], binary=True)
    assert distinct == bytes(range(256))
