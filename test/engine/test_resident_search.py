"""Join and best on a resident right side give the reference's rows, and the usual errors."""

import numpy as np
import psycopg
import pytest
from numpy.testing import assert_array_equal

from test import reference
from test.engine.observe import full_text, scalar
from test.optional import skip_without_icu
from test.samples import SAMPLES, create_column

pytestmark = pytest.mark.usefixtures("sample_types")

TARGETS = 3000


@pytest.fixture
def db(cluster):
    with cluster.connect() as connection:
        yield connection


def words(count, seed):
    """Short ones of few letters, so that many are equal or close. Some are NULL."""
    random = np.random.default_rng(seed)
    spelt = ["".join(random.choice(list("abcdeé"), random.integers(0, 9))) for _ in range(count)]
    return [None if random.random() < 0.03 else word for word in spelt]


def keys(count, seed):
    return [word and word[:1] for word in words(count, seed)]


def store(db, **arrays):
    """Makes the table `stored`. An array is a list of texts, or SQL."""
    values = ", ".join(
        f"{value if isinstance(value, str) else f'%({name})s::text[]'} AS {name}"
        for name, value in arrays.items()
    )
    db.execute(f"CREATE TEMP TABLE given AS SELECT {values}", arrays)
    db.execute("CREATE TEMP TABLE stored (LIKE given)")
    for name in arrays:
        db.execute(f"ALTER TABLE stored ALTER {name} SET STORAGE EXTERNAL")
    # Slices are new values, which take the new table's storage.
    db.execute(f"INSERT INTO stored SELECT {', '.join(f'{name}[:]' for name in arrays)} FROM given")


def hits(db):
    query = """SELECT hits FROM pg_kernels_resident
               WHERE relation = 'stored'::regclass AND device = 'cpu' ORDER BY 1"""
    return [count for (count,) in db.execute(query)]


def assert_rows(db, call, expected, **parameters):
    """Three times, which is before, as and after the right side becomes resident."""
    for _ in range(3):
        rows = db.execute(f"SELECT m.* FROM stored, {call} AS m", parameters).fetchall()
        assert len(rows) == len(expected)
        assert_array_equal(sorted(rows), sorted(map(tuple, expected)))
    assert "were resident" in scalar(db, "SELECT reason FROM pg_kernels_last_call()")


def test_join_and_best_share_one_resident_whatever_their_left_side_and_cutoff(db):
    right = words(TARGETS, 1)
    store(db, texts=right)
    for count, k, cutoff in ((40, 1, 0.9), (1, 5, 0), (7, TARGETS + 1, 0.5), (200, 70, 0.8)):
        left = words(count, count)
        scores = reference.text_scores(left, right)
        best = f"jaro_winkler_best(%(left)s::text[], texts, {k}, {cutoff})"
        assert_rows(db, best, reference.best(scores, k, cutoff), left=left)
        join = f"jaro_winkler_join(%(left)s::text[], texts, {cutoff})"
        assert_rows(db, join, reference.join(scores, cutoff), left=left)
    assert hits(db) == [4 * 6 - 2]


def test_each_way_of_scoring_has_its_own_resident(db):
    left, right = words(20, 2), words(TARGETS, 1)
    store(db, texts=right)
    for weight, variant in ((0.1, "standard"), (0.25, "standard"), (0.1, "textbook")):
        scores = reference.text_scores(left, right, weight, variant)
        options = f"prefix_weight => {weight}, variant => '{variant}'"
        call = f"jaro_winkler_best(%(left)s::text[], texts, 2, {options})"
        assert_rows(db, call, reference.best(scores, 2, 0), left=left)
    assert hits(db) == [1, 1, 1]


@pytest.mark.parametrize("fields", [1, 3])
def test_records_with_weights(db, fields):
    left, right = (np.reshape(words(n * fields, n), (n, fields)).tolist() for n in (20, TARGETS))
    store(db, texts=right)
    for weights in ([1.0, 2.0, 4.0][:fields], [3.0, 1.0, 1.0][:fields]):
        call = "jaro_winkler_best(%(left)s::text[], texts, 3, weights => %(weights)s::float8[])"
        expected = reference.best(reference.record_scores(left, right, weights), 3, 0)
        assert_rows(db, call, expected, left=left, weights=weights)


def test_blocks_count_though_the_call_that_made_the_resident_had_no_left_side(db):
    left, right, left_keys, right_keys = (
        words(50, 2),
        words(TARGETS, 1),
        keys(50, 3),
        keys(TARGETS, 4),
    )
    store(db, texts=right, blocks=right_keys)
    assert_rows(db, "jaro_winkler_join('{}'::text[], texts, 0.8, right_blocks => blocks)", [])
    scores = reference.text_scores(left, right)
    expected = reference.join(reference.blocked(scores, left_keys, right_keys), 0.8)
    call = "jaro_winkler_join(%(left)s::text[], texts, 0.8, %(keys)s::text[], blocks)"
    assert_rows(db, call, expected, left=left, keys=left_keys)
    assert hits(db) == [4]
    call = "jaro_winkler_join(%(left)s::text[], texts, 0.8)"
    assert_rows(db, call, reference.join(scores, 0.8), left=left)


def test_caseless_left_blocks_are_not_matched_by_their_bytes(db):
    skip_without_icu(db)
    store(db, texts=["oak"] * TARGETS, blocks=["a", "A", "b"] * (TARGETS // 3))
    query = """SELECT count(*) FROM stored,
               jaro_winkler_join('{{oak}}'::text[], texts, 1, '{{a}}'::text[] {}, blocks)"""
    for collation, expected in (("", TARGETS // 3), ("COLLATE samples.caseless", TARGETS * 2 // 3)):
        assert [scalar(db, query.format(collation)) for _ in range(3)] == [expected] * 3


@pytest.mark.parametrize("kind", ["smallint", "uuid", "macaddr", "interval", "text", "composite"])
@pytest.mark.parametrize("nulls", ["true", "value IS NOT NULL"], ids=["nulls", "none"])
def test_ids_of_each_layout_are_resident_too(db, kind, nulls):
    create_column(db, "ids", SAMPLES[kind], 2 * TARGETS, pool=50)
    left, right = words(6, 2), words(TARGETS, 1)
    store(db, texts=right, ids=f"ARRAY(SELECT value FROM ids WHERE {nulls} LIMIT {TARGETS})")
    ids = scalar(db, "SELECT ids::text[] FROM stored")
    pairs = reference.join(reference.text_scores(left, right), 0)
    expected = [(int(i), ids[int(j) - 1], score) for i, j, score in pairs]
    query = """SELECT left_id, (ARRAY[right_id]::text[])[1], score
               FROM stored, jaro_winkler_join(ARRAY[1, 2, 3, 4, 5, 6], %s::text[], ids, texts, 0)"""
    for _ in range(3):
        assert sorted(db.execute(query, [left]), key=repr) == sorted(
            ((i, name, float(score)) for i, name, score in expected), key=repr
        )
    assert hits(db) == [1]


def test_ids_that_are_computed_leave_the_texts_resident(db):
    left, right = words(20, 2), words(TARGETS, 1)
    store(db, texts=right)
    expected = reference.best(reference.text_scores(left, right), 2, 0)
    for first in (1, 501):
        ids = "ARRAY(SELECT generate_series({}, {}))".format
        call = f"""jaro_winkler_best({ids(1, 20)}, %(left)s::text[],
                                     {ids(first, first + TARGETS - 1)}, texts, 2)"""
        assert_rows(db, call, expected + np.array([0, first - 1, 0, 0]), left=left)
    assert hits(db) == [4]


def test_ids_too_long_for_a_packet_are_read_each_time(db):
    store(db, texts=["oak", "elm"], ids="ARRAY[repeat('x', 100000), 'y']")
    query = (
        "SELECT length(right_id) FROM stored, jaro_winkler_best('{1}'::int[], '{oak}', ids, texts)"
    )
    assert [scalar(db, query) for _ in range(3)] == [100_000] * 3
    assert hits(db) == []


BAD_CALLS = [
    "jaro_winkler_best('{a}'::text[], texts, 0)",
    "jaro_winkler_best('{a}'::text[], texts, 1, 2)",
    "jaro_winkler_best('{a}'::text[], texts, variant => 'other')",
    "jaro_winkler_best('{{a,b}}'::text[], texts)",
    "jaro_winkler_best('{{{a}}}'::text[], texts)",
    "jaro_winkler_best('{a}'::text[], texts, left_blocks => '{a}')",
    "jaro_winkler_best('{a}'::text[], texts, right_blocks => texts)",
    "jaro_winkler_best('{a}'::text[], texts, weights => '{1,2}')",
    "jaro_winkler_best(ARRAY[repeat('a', 70000)], texts)",
    "jaro_winkler_best('{1,2}'::int[], '{a}', numbers, texts)",
    "jaro_winkler_best('{1}'::int[], '{a}', fewer, texts)",
    "jaro_winkler_best('{1}'::int[], '{a}', ARRAY[1], texts)",
    "jaro_winkler_best('{a}'::text[], long)",
    "jaro_winkler_best('{{a,b,c}}'::text[], pairs)",
    "group_top_k(numbers, numbers, numbers, -1)",
    "group_top_k(numbers, numbers, numbers, 1, '{{1}}')",
    "group_top_k(numbers, numbers, fewer, 1)",
    "group_top_k(points, numbers, numbers, 1)",
    "group_top_k(points, numbers, fewer, 1)",
    "group_top_k(pairs, numbers, numbers, 1, '{{1}}')",
    "group_top_k(numbers, numbers, positive, 2)",
]
GOOD_CALLS = [
    "jaro_winkler_best('{a}'::text[], texts)",
    "jaro_winkler_best('{a}'::text[], texts, 1, 0, '{a}', texts)",
    "jaro_winkler_best('{1}'::int[], '{a}', numbers, texts)",
    "jaro_winkler_best('{{a,b}}'::text[], pairs)",
    "group_top_k(numbers, numbers, numbers, 1)",
    "group_top_k(numbers, numbers, positive, 1)",
]


def test_errors_are_the_same_with_residents_and_without(db):
    db.execute("CREATE DOMAIN pg_temp.positive AS int CHECK (VALUE > 0)")
    each = "ARRAY(SELECT {} FROM generate_series(1, 5000) AS i)".format
    store(
        db,
        texts=each("i::text"),
        pairs=each("ARRAY[i::text, 'b']"),
        long=each("repeat('a', CASE i WHEN 77 THEN 70000 ELSE 1 END)"),
        numbers=each("i"),
        fewer=each("i") + "::int[] || 1",
        points=each("point(i, i)"),
        positive=each("i::pg_temp.positive"),
    )

    def error(call):
        with pytest.raises(psycopg.Error) as caught:
            db.execute(f"SELECT count(*) FROM stored, {call}")
        return caught.value.sqlstate, full_text(caught.value.diag)

    db.execute("SET pg_kernels.keep_resident = off")
    expected = {call: error(call) for call in BAD_CALLS}
    assert {state[:2] for state, _ in expected.values()} == {"22", "23", "42", "54"}
    db.execute("RESET pg_kernels.keep_resident")
    for call in GOOD_CALLS * 2:
        db.execute(f"SELECT count(*) FROM stored, {call}")
    assert len(hits(db)) == len(GOOD_CALLS)
    for _ in range(3):
        assert {call: error(call) for call in BAD_CALLS} == expected
