"""The scalar, the matrix, join, best and clusters on single texts, bit for bit."""

from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from rapidfuzz.distance import Jaro, JaroWinkler

from test import calls, reference
from test.big_arrays import fetch_array
from test.corpora import CORPORA, LETTERS, NAMES, Corpus, code_points

any_text = st.text(st.characters(exclude_characters="\0", codec="utf-8"), max_size=20)
short_texts = st.lists(st.none() | st.text("abcé田", max_size=10), min_size=1, max_size=8)
options = st.fixed_dictionaries(
    {
        "prefix_weight": st.sampled_from([0.0, 0.1, 0.25]) | st.floats(0, 0.25),
        "variant": st.sampled_from(["standard", "textbook"]),
    }
)


def assert_matches(db, left, right, scores, min_score, k=3, **options):
    options["min_score"] = min_score
    assert_array_equal(calls.join(db, left, right, **options), reference.join(scores, min_score))
    assert_array_equal(
        calls.best(db, left, right, k=k, **options), reference.best(scores, k, min_score)
    )


def assert_every_path(db, left, right, min_scores, **options):
    scores = reference.text_scores(left, right, **options)
    assert_array_equal(calls.scalar(db, left, right, **options), scores)
    assert_array_equal(calls.matrix(db, left, right, **options), scores.astype(np.float32))
    for min_score in min_scores:
        assert_matches(db, left, right, scores, min_score, **options)


@given(left=short_texts, right=short_texts, min_score=st.floats(0, 1), options=options)
def test_small_calls(db, left, right, min_score, options):
    assert_every_path(db, left, right, [min_score], **options)


@given(texts=short_texts, min_score=st.floats(0, 1), options=options)
def test_small_clusters(db, texts, min_score, options):
    assert_array_equal(
        calls.clusters(db, texts, min_score=min_score, **options),
        reference.clusters(reference.text_scores(texts, texts, **options), min_score),
    )


@given(a=any_text, b=any_text)
def test_duckdb_names(db, a, b):
    query = "SELECT jaro_winkler_similarity(%(a)s, %(b)s), jaro_similarity(%(a)s, %(b)s)"
    scores = db.execute(query, {"a": a, "b": b}).fetchone()
    assert scores == (JaroWinkler.similarity(a, b), Jaro.similarity(a, b))


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("prefix_weight", [0.1, 0.25])
def test_kinds_of_text(db, corpus, prefix_weight):
    left, right = CORPORA[corpus].sides(110, 140, nulls=0.02)
    assert_every_path(db, left, right, [0.7, 0.8, 0.9, 0.96, 1.0], prefix_weight=prefix_weight)


@pytest.mark.parametrize("corpus", CORPORA)
def test_textbook_variant(db, corpus):
    left, right = CORPORA[corpus].sides(40, 50, seed=1)
    assert_every_path(db, left, right, [0.55, 0.72, 0.9], variant="textbook", prefix_weight=0.2)


@pytest.mark.parametrize("corpus", ["names", "two symbols", "cjk", "addresses", "urls"])
@pytest.mark.parametrize("prefix_weight", [0.0, 0.1])
def test_cut_off_on_a_score_and_just_above_it(db, corpus, prefix_weight):
    left, right = CORPORA[corpus].sides(90, 90, seed=2)
    scores = reference.text_scores(left, right, prefix_weight)
    occurring = np.unique(scores[(scores > 0.65) & (scores < 1)]).tolist()
    for score in Random(0).sample(occurring, 6):
        for min_score in (score, float(np.nextafter(score, 1))):
            assert_matches(db, left, right, scores, min_score, prefix_weight=prefix_weight)


def test_jaro_around_the_threshold_of_the_bonus(db):
    """Every pair of lengths and number of matches up to 30: many give a jaro of just 7/10."""
    shared = code_points(ord("A"), 30)
    shapes = [(m, length) for length in range(1, 31) for m in range(1, length + 1)]
    left = [shared[:m].ljust(length, "x") for m, length in shapes]
    right = [shared[:m].ljust(length, "y") for m, length in shapes]
    assert_every_path(db, left, right, [0.7, 0.79, 0.82])


@pytest.mark.parametrize("boundary", [8, 16, 32, 64, 128, 192, 256, 512, 1024, 4096])
@pytest.mark.parametrize(
    "alphabet", ["ab", LETTERS, code_points(0x4E00, 3000)], ids=["binary", "letters", "cjk"]
)
def test_lengths_around_a_word_boundary(db, boundary, alphabet):
    corpus, random = Corpus(alphabet, []), Random(boundary)
    stem = corpus.word(random, 2 * boundary + 8)
    lengths = [1, boundary // 2, boundary - 1, boundary, boundary + 1, 2 * boundary + 2]
    left, right = ([corpus.mistyped(random, stem)[:n] for n in 2 * lengths] for _ in range(2))
    assert_every_path(db, left, right, [0.0, 0.8, 0.97])


@pytest.mark.parametrize("length", [32768, 65535])
@pytest.mark.parametrize("alphabet", [LETTERS, code_points(0x10000, 70000)], ids=["few", "many"])
def test_longest_texts(db, length, alphabet):
    text = Corpus(alphabet, []).word(Random(length), length)
    assert_every_path(db, [text], [text[7:] + text[:7], text[:9], text[:-1]], [0.5])


def test_more_symbols_than_sixteen_bits_can_number(db):
    symbols = code_points(0x10000, 70000)
    right = [symbols[i : i + 10] for i in range(0, len(symbols), 10)]
    left = [text[:4] + "?" + text[5:] for text in right[::250]]
    assert_every_path(db, left, right, [0.5])


def test_one_symbol_repeated(db):
    texts = ["a" * n + tail for n in (1, 2, 7, 15, 16, 17, 63, 65, 255, 257) for tail in ("", "b")]
    assert_every_path(db, texts, texts, [0.6, 0.9])


@pytest.mark.parametrize(
    ("corpus", "left_count", "right_count", "min_score"),
    [
        ("names", 2500, 3000, 0.8),
        ("codes", 2000, 2000, 0.85),
        ("cyrillic", 2000, 1500, 0.9),
        ("cjk", 1500, 2000, 0.75),
        ("addresses", 1100, 1200, 0.75),
        ("titles", 500, 600, 0.8),
        ("a few long ones", 1000, 1100, 0.9),
        ("names", 1, 100_000, 0.6),
        ("names", 100_000, 1, 0.6),
        ("names", 17, 40_000, 0.75),
        ("names", 40_000, 17, 0.75),
    ],
)
def test_large_calls(db, corpus, left_count, right_count, min_score):
    left, right = CORPORA[corpus].sides(left_count, right_count, seed=3)
    scores = reference.text_scores(left, right)
    assert_matches(db, left, right, scores, min_score)

    cells = fetch_array(db, "SELECT jaro_winkler_matrix(%s::text[], %s::text[])", left, right)
    assert_array_equal(cells, scores.astype(np.float32))

    nearest = calls.best(db, left, right)
    assert_array_equal(nearest[:, 1], scores.argmax(axis=1) + 1)
    assert_array_equal(nearest[:, 2], scores.max(axis=1))


def test_join_of_more_rows_than_any_batch(db):
    left, right = NAMES.sides(1200, 1300, seed=4, nulls=0.01)
    db.execute("SET work_mem = '1MB'")
    query = """SELECT array_agg(ARRAY[left_id, right_id, score])
               FROM jaro_winkler_join(%s::text[], %s::text[], 0)"""
    rows = fetch_array(db, query, left, right)
    rows = rows[np.lexsort((rows[:, 1], rows[:, 0]))]
    assert_array_equal(rows, reference.join(reference.text_scores(left, right), 0))


@pytest.mark.parametrize("k", [1, 2, 10, 33, 300, 5000, 2**31 - 1])
@pytest.mark.parametrize("corpus", ["names", "codes"])
def test_any_k(db, corpus, k):
    left, right = CORPORA[corpus].sides(16, 6000, seed=5, nulls=0.01)
    scores = reference.text_scores(left, right)
    for min_score in (0.0, 0.6):
        assert_array_equal(
            calls.best(db, left, right, k=k, min_score=min_score),
            reference.best(scores, k, min_score),
        )


@pytest.mark.parametrize(("distinct", "min_score"), [(1, 0.9), (4, 0.0), (60, 0.85)])
def test_heavy_duplicates(db, distinct, min_score):
    random, pool = Random(distinct), [None, *NAMES.texts(distinct, seed=6)]
    left, right = random.choices(pool, k=150), random.choices(pool, k=900)
    assert_matches(db, left, right, reference.text_scores(left, right), min_score, k=70)


def test_best_with_nothing_close(db):
    left, right = NAMES.texts(300, seed=7), Corpus("0123456789z", range(1, 12)).texts(2000)
    assert_array_equal(
        calls.best(db, left, right, k=4), reference.best(reference.text_scores(left, right), 4, 0)
    )


@pytest.mark.parametrize("corpus", ["names", "tiny", "codes", "cjk", "urls", "a few long ones"])
def test_large_clusters(db, corpus):
    texts = CORPORA[corpus].texts(1500, seed=8, nulls=0.02)
    scores = reference.text_scores(texts, texts)
    for min_score in (0.0, 0.8, 0.9, 0.97, 1.0):
        assert_array_equal(
            calls.clusters(db, texts, min_score=min_score), reference.clusters(scores, min_score)
        )


def test_cluster_that_is_one_long_chain(db):
    symbols = code_points(0x4E00, 2000)
    links = [symbols[i : i + 12] for i in range(len(symbols) - 12)]
    assert JaroWinkler.similarity(*links[:2]) > 0.9 > JaroWinkler.similarity(links[0], links[2])
    Random(0).shuffle(links)
    assert set(map(tuple, calls.clusters(db, links, min_score=0.9)[:, 1:])) == {(1, len(links))}
