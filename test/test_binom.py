"""binom and binom_array, against math.comb."""

import math
from bisect import bisect_right
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from psycopg.errors import NumericValueOutOfRange

from test.big_arrays import fetch_array

BIGINT_MAX = 2**63 - 1
NUMERIC_DIGITS = 131_072


def comb(n, k):
    if n is None or k is None:
        return None
    return math.comb(n, k) if k >= 0 else 0


def largest_n_that_fits(k):
    return bisect_right(range(2**33), BIGINT_MAX, key=lambda n: math.comb(n, k)) - 1


def binom(db, n, k):
    [(value,)] = db.execute("SELECT binom(%s, %s)", [n, k])
    return int(value)


def binom_array(db, n, k):
    k_type = "bigint[]" if isinstance(k, list) else "bigint"
    [(values,)] = db.execute(f"SELECT binom_array(%s::bigint[], %s::{k_type})", [n, k])
    return values


@given(n=st.integers(0, 3000), k=st.integers(-5, 3005))
def test_scalar(db, n, k):
    assert binom(db, n, k) == comb(n, k)


@given(n=st.integers(0, BIGINT_MAX), k=st.integers(0, 60))
def test_scalar_of_a_huge_n(db, n, k):
    assert binom(db, n, k) == binom(db, n, n - k) == comb(n, k)


def test_scalar_reaches_as_far_as_numeric(db):
    too_large = 10**NUMERIC_DIGITS
    n, k, value = BIGINT_MAX, 0, 1
    while (following := value * (n - k) // (k + 1)) < too_large:
        k, value = k + 1, following
    assert binom(db, n, k) == value
    with pytest.raises(NumericValueOutOfRange):
        binom(db, n, k + 1)


def test_whole_triangle_that_fits(db):
    pairs = [(n, k) for n in range(200) for k in range(-1, n + 2) if comb(n, k) <= BIGINT_MAX]
    n, k = map(list, zip(*pairs, strict=True))
    assert binom_array(db, n, k) == list(map(comb, n, k))


@pytest.mark.parametrize("k", range(2, 36))
def test_edge_of_overflow(db, k):
    edge = largest_n_that_fits(k)
    n = [edge, edge - 1, *(Random(k + i).randrange(edge) for i in range(50))]
    expected = [comb(each, k) for each in n]
    assert binom_array(db, n, k) == expected
    assert binom_array(db, n, [each - k for each in n]) == expected
    for overflowing in (k, [k], [edge + 1 - k]):
        with pytest.raises(NumericValueOutOfRange):
            binom_array(db, [edge + 1], overflowing)


def test_extreme_arguments(db):
    n = [BIGINT_MAX] * 5 + [0, 0]
    k = [0, 1, BIGINT_MAX - 1, BIGINT_MAX, -BIGINT_MAX - 1, BIGINT_MAX, -BIGINT_MAX - 1]
    assert binom_array(db, n, k) == [1, BIGINT_MAX, BIGINT_MAX, 1, 0, 0, 0]


@pytest.mark.parametrize("count", [9, 200_000])
def test_null_elements(db, count):
    random = Random(count)
    n, k = (random.choices([None] * 20 + list(range(66)), k=count) for _ in range(2))
    assert binom_array(db, n, k) == list(map(comb, n, k))
    assert binom_array(db, n, 7) == [comb(each, 7) for each in n]


def test_millions(db):
    db.execute(
        """CREATE TEMP TABLE arrays AS
           SELECT array_agg(i % 67)::bigint[] AS n, array_agg(i % 71)::bigint[] AS k
           FROM (SELECT generate_series(0, 1999999) AS i) AS s"""
    )
    triangle = np.array([[comb(n, k) for k in range(71)] for n in range(67)])
    i = np.arange(2_000_000)
    for k, expected in [("k", triangle[i % 67, i % 71]), ("30", triangle[i % 67, 30])]:
        assert_array_equal(fetch_array(db, f"SELECT binom_array(n, {k}) FROM arrays"), expected)

    # Whichever thread finds an overflow first, the error names the earliest.
    db.execute("UPDATE arrays SET n[1234567] = 777, n[1999999] = 888")
    with pytest.raises(NumericValueOutOfRange, match=r"(?s)(?=.*1234567)(?=.*777)"):
        db.execute("SELECT binom_array(n, 30) FROM arrays")
