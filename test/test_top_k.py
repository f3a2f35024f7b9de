"""group_top_k and group_bottom_k, against window functions and NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from test.big_arrays import fetch_array
from test.samples import SAMPLES, create_column

pytestmark = pytest.mark.usefixtures("sample_types")

GROUP_TYPES = ["smallint", "int", "bigint", "uuid", "text", "text ICU", "text caseless", "varchar"]
ARRAYS = """(SELECT array_agg(score ORDER BY position) AS scores,
                    array_agg(group_id ORDER BY position) AS group_ids,
                    array_agg(item ORDER BY position) AS items
             FROM entries)"""
WANTED = "(SELECT array_agg(value ORDER BY position) FROM wanted)"


def create_entries(db, rows, groups, score="float8", group="int", item="int"):
    create_column(db, "scores", SAMPLES[score], rows, pool=rows // 10)
    create_column(db, "groups", SAMPLES[group], rows, pool=groups)
    create_column(db, "items", SAMPLES[item], rows, pool=rows // 2)
    db.execute(
        """CREATE TEMP TABLE entries AS
           SELECT position, scores.value AS score, groups.value AS group_id, items.value AS item
           FROM scores JOIN groups USING (position) JOIN items USING (position)"""
    )


def store_entries(db):
    db.execute(f"CREATE TEMP TABLE stored AS SELECT * FROM {ARRAYS} AS arrays LIMIT 0")
    for column in ("scores", "group_ids", "items"):
        db.execute(f"ALTER TABLE stored ALTER {column} SET STORAGE EXTERNAL")
    db.execute(f"INSERT INTO stored SELECT * FROM {ARRAYS} AS arrays")


def resident_hits(db):
    query = "SELECT hits FROM pg_kernels_resident WHERE relation = 'stored'::regclass"
    return [hits for (hits,) in db.execute(query)]


def assert_like_a_window_function(db, k, score="float8", item="int", wanted="NULL", arrays=ARRAYS):
    """Over the table `entries`, with and without padding. Rows are compared as text."""
    for function, direction in (("group_top_k", "DESC"), ("group_bottom_k", "ASC")):
        assert_ranked(db, function, direction, k, score, item, wanted, arrays)


def assert_ranked(db, function, direction, k, score, item, wanted, arrays):
    zeros = [f"{SAMPLES[name].zero}::{SAMPLES[name].type}" for name in (item, score)]
    expected = db.execute(
        f"""WITH ranked AS (
                SELECT *, row_number() OVER (PARTITION BY group_id
                                             ORDER BY score {direction}, position) AS rank
                FROM entries WHERE num_nonnulls(score, group_id) = 2),
            every_group AS (
                SELECT DISTINCT ON (group_id) group_id, position
                FROM entries WHERE group_id IS NOT NULL ORDER BY group_id, position),
            chosen AS (
                SELECT coalesce({wanted}, array_agg(group_id ORDER BY position)) AS ids
                FROM every_group)
            SELECT position IS NOT NULL,
                   CASE WHEN position IS NULL THEN ROW(id, n, {zeros[0]}, {zeros[1]})::text
                        ELSE ROW(id, n, item, score)::text END
            FROM chosen CROSS JOIN unnest(ids) WITH ORDINALITY AS w(id, place)
            CROSS JOIN generate_series(1, {k}) AS n
            LEFT JOIN ranked ON group_id = id AND rank = n
            ORDER BY place, n"""
    ).fetchall()
    for pad in (True, False):
        rows = db.execute(
            f"""SELECT ROW(t.*)::text
                FROM {arrays} AS arrays,
                     {function}(scores, group_ids, items, {k}, {wanted}, {pad}) AS t"""
        )
        assert [row for (row,) in rows] == [row for found, row in expected if found or pad]


@pytest.mark.parametrize("kind", SAMPLES)
@pytest.mark.parametrize(("rows", "groups"), [(60, 12), (8000, 20)])
def test_every_type_of_score_and_object(db, kind, rows, groups):
    create_entries(db, rows, groups, score=kind, item=kind)
    assert_like_a_window_function(db, 5, score=kind, item=kind)


@pytest.mark.parametrize("kind", GROUP_TYPES)
@pytest.mark.parametrize(("rows", "groups"), [(60, 8), (12_000, 1500)])
def test_every_type_of_group(db, kind, rows, groups):
    create_entries(db, rows, groups, group=kind)
    assert_like_a_window_function(db, 4)
    # Repeats, NULLs and groups that have no entries.
    create_column(db, "wanted", SAMPLES[kind], rows=2 * groups, pool=2 * groups)
    assert_like_a_window_function(db, 4, wanted=WANTED)


@pytest.mark.parametrize("kind", SAMPLES)
def test_every_type_of_score_and_object_when_resident(db, kind):
    create_entries(db, 6000, 6, score=kind, item=kind)
    store_entries(db)
    for k in (3, 700):
        assert_like_a_window_function(db, k, score=kind, item=kind, arrays="stored")
    assert resident_hits(db) == [2, 2]


@pytest.mark.parametrize("kind", GROUP_TYPES)
def test_every_type_of_group_when_resident(db, kind):
    create_entries(db, 12_000, 3000, group=kind)
    store_entries(db)
    create_column(db, "wanted", SAMPLES[kind], rows=5000, pool=6000)
    for k, wanted in ((2, "NULL"), (2, WANTED), (0, "NULL"), (1, f"{WANTED}[:0]")):
        assert_like_a_window_function(db, k, wanted=wanted, arrays="stored")
    # Only PostgreSQL can compare caseless texts, and it casts varchar[] by reading it.
    assert resident_hits(db) == ([] if kind in ("text caseless", "varchar") else [6, 6])


@pytest.mark.parametrize("k", [0, 1, 32, 33, 300, 5000])
def test_any_k(db, k):
    create_entries(db, 30_000, groups=1)
    assert_like_a_window_function(db, k)


@pytest.mark.parametrize(
    "order",
    [
        "group_id, score DESC",
        "group_id, score DESC NULLS LAST",
        "group_id DESC, score DESC",
        "group_id, score",
        "group_id",
        "score",
        "position = 77, group_id, score DESC",
        "group_id, position % 997 = 0, score DESC",
    ],
)
@pytest.mark.parametrize("nulls", ["true", "num_nulls(score, group_id) = 0"], ids=["nulls", "none"])
def test_sorted_and_nearly_sorted_input(db, order, nulls):
    create_entries(db, 12_000, groups=40)
    db.execute(
        f"""ALTER TABLE entries RENAME TO shuffled;
            CREATE TEMP TABLE entries AS
            SELECT row_number() OVER (ORDER BY {order}, position) AS position, score, group_id, item
            FROM shuffled WHERE {nulls}"""
    )
    assert_like_a_window_function(db, 7)
    assert_like_a_window_function(db, 7, wanted="ARRAY[hashint4(3), 5, -1, hashint4(3), NULL]")


small = st.none() | st.integers(0, 3)


@given(
    entries=st.lists(st.tuples(small, small)),
    k=st.integers(0, 4),
    wanted=st.none() | st.lists(small, max_size=5),
    pad=st.booleans(),
)
def test_small_calls(db, entries, k, wanted, pad):
    scores, groups = [score for score, _ in entries], [group for _, group in entries]
    expected = []
    for group in dict.fromkeys(g for g in groups if g is not None) if wanted is None else wanted:
        members = [
            (i, s) for i, (s, g) in enumerate(entries, 1) if None not in (s, g) and g == group
        ]
        top = sorted(members, key=lambda member: -member[1]) + [(0, 0)] * k * pad
        expected += [(group, rank, *member) for rank, member in enumerate(top[:k], 1)]
    rows = db.execute(
        "SELECT * FROM group_top_k(%s::int[], %s::int[], %s::int[], %s, %s::int[], %s)",
        [scores, groups, list(range(1, len(entries) + 1)), k, wanted, pad],
    )
    assert rows.fetchall() == expected


@pytest.mark.parametrize(
    ("count", "group", "score", "k"),
    [
        (2_000_000, "hashint4(n) % 500", "(hashint4(-n) % 1000)::real", 10),
        (1_000_000, "n / 1000", "-n / 3", 10),
        (1_000_000, "1", "n::float8", 300),
        (1_000_000, "n % 2", "0::smallint", 5000),
        (1_000_000, "hashint4(n) % 150000", "hashint4(-n)::bigint", 2),
        (1_000_000, "n % 2 * (n % 5000)", "hashint4(n)", 50),
    ],
)
def test_millions(db, count, group, score, k):
    db.execute(
        f"""CREATE TEMP TABLE arrays AS
            SELECT array_agg({score}) AS scores, array_agg({group}) AS groups, array_agg(n) AS items
            FROM (SELECT generate_series(1, {count}) AS n) AS s"""
    )
    scores, groups = (fetch_array(db, f"SELECT {c} FROM arrays") for c in ("scores", "groups"))
    _, first, inverse = np.unique(groups, return_index=True, return_inverse=True)
    appearance = first[inverse]
    order = np.lexsort((-scores.astype(np.float64), appearance))
    rank = np.arange(count) - np.searchsorted(appearance[order], appearance[order]) + 1
    expected = np.column_stack([groups[order], rank, order + 1, scores[order]])[rank <= k]

    query = f"""SELECT array_agg(ARRAY[group_id, rank, object_id, score]::float8[])
                FROM arrays, group_top_k(scores, groups, items, {k}, pad => false)"""
    assert_array_equal(fetch_array(db, query), expected)
