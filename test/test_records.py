"""Blocks, weighted records and ids, in join, best and clusters."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from test import calls, reference
from test.corpora import CORPORA, NAMES
from test.samples import SAMPLES, create_column

pytestmark = pytest.mark.usefixtures("sample_types")


def people(count, fields, seed=0):
    """Records in families whose members differ by slips, a lost field or a wholly other one."""
    random = Random(seed)
    corpora = [CORPORA[field] for field in fields]
    columns = [corpus.texts(count // 4 + 1, seed + i) for i, corpus in enumerate(corpora)]

    def copy_of(person):
        return [
            random.choices(
                [
                    column[person],
                    corpus.mistyped(random, column[person]),
                    random.choice(column),
                    None,
                ],
                [10, 6, 1, 1],
            )[0]
            for corpus, column in zip(corpora, columns, strict=True)
        ]

    return [copy_of(random.randrange(len(columns[0]))) for _ in range(count)]


def assert_linked(db, entries, scores, min_score, k, blocks=None, **options):
    """Links the first half of the entries to the second, and clusters them all."""
    half = len(entries) // 2
    left, right = entries[:half], entries[half:]
    options["min_score"] = min_score
    side_options = dict(options)
    if blocks:
        scores = reference.blocked(scores, blocks, blocks)
        side_options |= {"left_blocks": blocks[:half], "right_blocks": blocks[half:]}
    across = scores[:half, half:]
    assert_array_equal(
        calls.join(db, left, right, **side_options), reference.join(across, min_score)
    )
    assert_array_equal(
        calls.best(db, left, right, k=k, **side_options), reference.best(across, k, min_score)
    )
    assert_array_equal(
        calls.clusters(db, entries, blocks=blocks, **options), reference.clusters(scores, min_score)
    )


@given(data=st.data(), fields=st.integers(1, 4), count=st.integers(2, 12), k=st.integers(1, 4))
def test_small_records(db, data, fields, count, k):
    def lists(elements, size):
        return st.lists(elements, min_size=size, max_size=size)

    records = data.draw(lists(lists(st.none() | st.text("abé", max_size=6), fields), count))
    blocks = data.draw(st.none() | lists(st.sampled_from(["", "x", "X", None]), count))
    options = {
        "weights": data.draw(st.none() | lists(st.floats(1e-3, 1e3), fields)),
        "prefix_weight": data.draw(st.sampled_from([0.0, 0.1, 0.25])),
        "variant": data.draw(st.sampled_from(["standard", "textbook"])),
    }
    scores = reference.record_scores(records, records, **options)
    min_score = data.draw(st.sampled_from([0.0, *scores[0].tolist()]))
    assert_linked(db, records, scores, min_score, k, blocks, **options)


@pytest.mark.parametrize(
    ("fields", "weights"),
    [
        (["names", "names", "addresses"], None),
        (["names", "cyrillic", "codes"], [0.1, 0.2, 0.7]),
        (["tiny", "names"], [1000.0, 1.0]),
        (["cjk", "a few long ones"], [1 / 3, 2 / 7]),
        (["names", "codes"], [1e-300, 1e300]),
        (["names", "codes"], [5e-324, 1.5e-323]),
        (["names"], [0.3]),
        (["names", "codes", "tiny"] * 3, None),
    ],
    ids=str,
)
def test_large_records(db, fields, weights):
    records = people(700, fields)
    scores = reference.record_scores(records, records, weights)
    occurring = sorted(set(scores[:350, 350:][scores[:350, 350:] > 0.7].tolist()))
    for min_score in (0.6, 0.9, 1.0, *Random(0).choices(occurring, k=2)):
        assert_linked(db, records, scores, min_score, 2, weights=weights)


@pytest.mark.parametrize("k", [1, 40])
def test_best_records_without_a_cut_off(db, k):
    records = people(1500, ["names", "codes", "names"], seed=1)
    left, right, weights = records[:300], records[300:], [2.0, 1.0, 0.5]
    assert_array_equal(
        calls.best(db, left, right, k=k, weights=weights),
        reference.best(reference.record_scores(left, right, weights), k, 0),
    )


BLOCKINGS = {
    "one": lambda random: "all",
    "a few": lambda random: random.choice(["", "a", "A", "a ", None]),
    "tiny ones": lambda random: str(random.randrange(700)),
    "one holds half": lambda random: random.choice(["big", str(random.randrange(200))]),
    "none": lambda random: None,
}


@pytest.mark.parametrize("blocking", BLOCKINGS)
def test_blocks_of_texts(db, blocking):
    random, texts = Random(0), NAMES.texts(2000, nulls=0.02)
    blocks = [BLOCKINGS[blocking](random) for _ in texts]
    scores = reference.text_scores(texts, texts)
    for min_score in (0.55, 0.9):
        assert_linked(db, texts, scores, min_score, 3, blocks)


@pytest.mark.parametrize("blocking", BLOCKINGS)
def test_blocks_of_records(db, blocking):
    random, records, weights = Random(0), people(1000, ["names", "addresses"]), [2.0, 1.0]
    blocks = [BLOCKINGS[blocking](random) for _ in records]
    scores = reference.record_scores(records, records, weights)
    for min_score in (0.55, 0.9):
        assert_linked(db, records, scores, min_score, 3, blocks, weights=weights)


def test_equal_records(db):
    random = Random(0)
    records = random.choices([["ann", None], [None, None], ["ann", "lee"], ["ann", ""]], k=400)
    scores = reference.record_scores(records, records)
    for min_score in (0.5, 0.9):
        assert_linked(db, records, scores, min_score, 5)


@pytest.mark.parametrize("id_type", SAMPLES)
def test_ids_stand_for_positions(db, id_type):
    """Ids are only carried along: they may repeat or be NULL, and the sides may differ in type."""
    texts = NAMES.texts(60, nulls=0.05)
    create_column(db, "keys", SAMPLES[id_type], rows=len(texts), pool=100)
    db.execute(
        """CREATE TEMP TABLE side AS
           SELECT array_agg(value ORDER BY position) AS ids, %s::text[] AS texts,
                  array_agg(-position::bigint ORDER BY position) AS negated
           FROM keys""",
        [texts],
    )

    def rows(columns, call):
        return db.execute(f"SELECT ROW({columns})::text FROM side, {call} ORDER BY 1").fetchall()

    for function in ("jaro_winkler_join", "jaro_winkler_best"):
        by_position = f"{function}(texts, texts)"
        for ids, columns in [
            ("ids, texts, negated, texts", "ids[left_id], -right_id, score"),
            ("negated, texts, ids, texts", "-left_id, ids[right_id], score"),
        ]:
            expected = rows(columns, by_position)
            assert expected
            assert rows("left_id, right_id, score", f"{function}({ids})") == expected
    assert rows("id, cluster_id, cluster_size", "jaro_winkler_clusters(ids, texts, 0.9)") == rows(
        "ids[-id], ids[-cluster_id], cluster_size", "jaro_winkler_clusters(negated, texts, 0.9)"
    )
