"""The word similarities, beside pg_trgm's."""

import random

import pytest

from test.join.compare import check

PAIRS = {
    "trigram_word_similarity": "word_similarity",
    "trigram_strict_word_similarity": "strict_word_similarity",
}


@pytest.mark.parametrize(("ours", "theirs"), PAIRS.items())
@pytest.mark.parametrize("letters", ["ab ", "abcde  -", "aAbé語 Ж1,"])
def test_equal_to_pg_trgm(db, ours, theirs, letters):
    chance = random.Random(letters)

    def texts(count, longest):
        return [
            "".join(chance.choices(letters, k=chance.randint(0, longest))) for _ in range(count)
        ]

    differing = db.execute(
        f"""SELECT needle, haystack FROM unnest(%s::text[]) needle, unnest(%s::text[]) haystack
            WHERE {ours}(needle, haystack)::real IS DISTINCT FROM {theirs}(needle, haystack)""",
        [texts(100, 9) + texts(20, 60) + [None], texts(300, 40) + texts(4, 3000) + [None]],
    )
    assert differing.fetchall() == []


def test_a_short_name_in_a_long_text(db):
    [scores] = db.execute(
        """SELECT trigram_word_similarity('juniper', 'northern juniper timber and fencing'),
                  trigram_word_similarity('Christo', 'Christopher'),
                  trigram_strict_word_similarity('Christo', 'Christopher')"""
    )
    assert scores == (1, 7 / 8, 7 / 13)


WORD = "split_part(a.x, ' ', 2)"


@pytest.mark.parametrize(
    "condition",
    [
        f"trigram_word_similarity({WORD}, b.x) >= 0.7",
        "trigram_strict_word_similarity(a.x, b.x) = 1",
        f"word_similarity({WORD}, b.x) * 100 > 60",
        f"{WORD} <% b.x",
        f"b.x %> {WORD}",
        f"{WORD} <<% b.x",
        f"b.x %>> {WORD}",
        f"{WORD} <<-> b.x < 0.3",
        f"b.x <->>> {WORD} <= 0.25",
        f"{WORD} <% b.x OR b.x <% a.x",
        "word_similarity(a.x, b.x) + jaro_winkler(a.x, b.x) > 1.8",
        f"{WORD} <% ANY (ARRAY[b.x, 'son'])",
        f"EXISTS (SELECT FROM unnest(ARRAY[b.x]) AS s WHERE s %> {WORD})",
    ],
)
def test_either_side_of_a_join_may_hold_the_needles(db, condition):
    db.execute("SET pg_trgm.word_similarity_threshold = 0.75")
    for few, many in ["ab", "ba"]:
        tables = f"(SELECT * FROM {few} WHERE id < 40) AS {few} JOIN {many}"
        check(db, f"SELECT a.id, b.id FROM {tables} ON {condition}")


@pytest.mark.parametrize(
    "order", [f"{WORD} <<-> b.x", "a.x <->> b.x", "trigram_strict_word_similarity(a.x, b.x) DESC"]
)
def test_best_by_word_similarity(db, order):
    check(db, f"SELECT a.id, m.id FROM a, LATERAL (TABLE b ORDER BY {order}, id LIMIT 3) AS m")
