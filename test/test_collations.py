"""Each argument is compared by its own collation, whatever the others have."""

import psycopg
import pytest

from test.optional import skip_without_icu


@pytest.fixture
def words(db):
    skip_without_icu(db)
    db.execute(
        """CREATE COLLATION pg_temp.any_case
               (provider = icu, locale = '@colStrength=secondary', deterministic = false);
           CREATE TEMP TABLE words (plain text, bytes text COLLATE "C",
                                    any_case text COLLATE pg_temp.any_case);
           INSERT INTO words VALUES ('a', 'x', 'a'), ('A', 'x', 'A')"""
    )
    return db


def test_object_ids_do_not_merge_groups(words):
    groups = words.execute(
        """SELECT group_id FROM (SELECT array_agg(plain) g, array_agg(any_case) o FROM words) AS w,
                                group_top_k(ARRAY[1, 2], g, o, 1)"""
    )
    assert groups.fetchall() == [("a",), ("A",)]


def test_texts_do_not_split_blocks(words):
    pairs = words.execute(
        """SELECT FROM (SELECT array_agg(bytes) t, array_agg(any_case) b FROM words) AS w,
                       jaro_winkler_join(t, t, left_blocks => b, right_blocks => b)"""
    )
    assert pairs.rowcount == 4


def test_aggregate_takes_two_collations(words):
    assert words.execute("SELECT top_k(bytes, any_case, 2) FROM words").fetchone() == (["x", "x"],)


@pytest.fixture
def cased(db):
    """By bytes, B comes before a. In English it comes after."""
    skip_without_icu(db)
    db.execute(
        """CREATE TEMP TABLE cased (label text COLLATE "en-x-icu", plain text,
                                    bytes text COLLATE "C", english text COLLATE "en-x-icu");
           INSERT INTO cased VALUES ('lower', 'a', 'a', 'a'), ('upper', 'B', 'B', 'B')"""
    )
    return db


def test_window_ranks_by_the_scores_own_collation(cased):
    calls = {
        "top_k(label, plain, 1) {}": ["lower"],
        "top_k(label, english, 1) {}": ["upper"],
        "count(*) {}": 2,
        "bottom_k(label, bytes, 1) {}": ["upper"],
        "top_k(label, bytes, 1) FILTER (WHERE label = 'upper') {}": ["upper"],
        "top_k(label, plain, 1)  {}": ["lower"],  # Shares the first call's state.
        "top_k(bytes, english, 1) {}": ["B"],
        "top_k(english, bytes, 1) {}": ["a"],
        "top_k(english, 0, 1) {}": ["a"],
        "top_k(bytes, 0, 1) {}": ["B"],
    }
    for over in ("", "OVER ()"):
        query = f"SELECT {', '.join(call.format(over) for call in calls)} FROM cased"
        assert list(cased.execute(query).fetchone()) == list(calls.values())


def test_window_tells_calls_apart_whichever_takes_a_row_first(cased):
    """Both calls have the same types, and PostgreSQL passes neither a collation."""
    query = """SELECT top_k(bytes, english, 1) FILTER (WHERE {}) OVER w,
                      top_k(english, bytes, 1) OVER w
               FROM (SELECT NULL AS label, 'A' AS bytes, 'A' AS english
                     UNION ALL SELECT label, bytes, english FROM cased) AS rows
               WINDOW w AS ()"""
    assert cased.execute(query.format("label <> ''")).fetchone() == (["B"], ["a"])
    with pytest.raises(psycopg.errors.IndeterminateCollation, match="volatile"):
        cased.execute(query.format("random() < 2"))


def test_ids_come_back_with_the_calls_collation(cased):
    """A function cannot choose its results' collation, so the reference describes this."""
    query = """SELECT collation for (left_id), collation for (left_id COLLATE "C")
               FROM (SELECT array_agg({}) AS ids, array_agg({}) AS texts FROM cased) AS c,
                    jaro_winkler_best(ids, texts, ids, texts)"""
    for ids, texts in (("label", "plain"), ("plain", "english")):
        assert cased.execute(query.format(ids, texts)).fetchone() == ('"en-x-icu"', '"C"')


SIDES = """(SELECT array_agg(plain) AS plain, array_agg(bytes) AS bytes,
                   array_agg(any_case) AS any_case,
                   array_agg(plain COLLATE "en-x-icu") AS english, array_agg(plain COLLATE "C") AS c
            FROM words) AS w"""
KEYED_CALLS = [
    "jaro_winkler_join(bytes, bytes, left_blocks => {}, right_blocks => {})",
    "jaro_winkler_best(bytes, bytes, 2, 0, {}, {})",
    "group_top_k(ARRAY[1, 2], {}, ARRAY[1, 2], 2, {}, false)",
]


@pytest.mark.parametrize("call", KEYED_CALLS)
@pytest.mark.parametrize(
    ("one", "other", "rows"),
    [
        ("plain", "any_case", 4),
        ("english", "c", 2),
        ('any_case COLLATE "C"', "any_case", 2),
        ("c COLLATE pg_temp.any_case", "c", 4),
        ("c", "any_case", None),
    ],
)
def test_keys_of_two_collations_agree_whichever_side_they_are_on(words, call, one, other, rows):
    for keys in ((one, other), (other, one)):
        query = f"SELECT FROM {SIDES}, {call.format(*keys)}"
        if rows:
            assert words.execute(query).rowcount == rows
        else:
            with pytest.raises(psycopg.errors.IndeterminateCollation, match="any_case"):
                words.execute(query)


@pytest.mark.parametrize(
    "call",
    [
        *KEYED_CALLS,
        "group_bottom_k(ARRAY[1, 2], groups => {}, group_ids => {}, object_ids => bytes, k => 1)",
        "jaro_winkler_join(bytes, bytes, bytes, bytes, 0.9, plain, {})",
        "jaro_winkler_clusters(bytes, bytes, 0.9, {})",
    ],
)
@pytest.mark.parametrize("keys", ["plain::citext[]", "'{a,A}'::citext[]"])
def test_citext_keys_are_refused_unless_cast(words, call, keys):
    with words.transaction(force_rollback=True):
        words.execute("CREATE EXTENSION citext")
        for query in (f"SELECT FROM {SIDES}, {call}", f"SELECT {call} FROM {SIDES}"):
            with (
                pytest.raises(psycopg.errors.DatatypeMismatch, match="citext"),
                words.transaction(),
            ):
                words.execute(query.format(keys, keys))
            for cast in ("text[]", "varchar[]"):
                assert words.execute(query.format(*[f"{keys}::{cast}"] * 2)).rowcount == 2
