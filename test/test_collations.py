"""Each argument is compared by its own collation, whatever the others have."""

import pytest


@pytest.fixture
def words(db):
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
