"""Scores inside arithmetic, sums and alternatives are searched for, with the nested loop's rows."""

import psycopg
import pytest

from test.join.compare import check, check_rows, fuzzy_joins, rows_of, setting

F = "jaro_winkler(a.x, b.x)"
G = "edit_similarity(reverse(a.x), reverse(b.x))"
T = "similarity(a.x, b.x)"
D = "levenshtein(a.x, b.x)"
E = "edit_distance(left(a.x, 4), left(b.x, 4))"
LONGER = "greatest(length(a.x), length(b.x))"

# Each with the number of searches that it takes.
CONDITIONS = {
    f"{F} * 100 >= 90": 1,
    f"90 <= 100 * {T}": 1,
    "1 - (a.x <-> b.x) > 0.7": 1,
    f"round({F}::numeric, 2) >= 0.93": 1,
    f"round({T}::numeric, 1) >= 0.8": 1,
    f"{F}::numeric(3, 2) > 0.95": 1,
    f"({F} * 100)::int = 96": 1,
    f"floor({F} * 10) >= 9": 1,
    f"{F}::real > 0.9": 1,
    f"coalesce({F}, 0) > 0.9": 1,
    f"coalesce({F}, 1) > 0.9": 1,
    f"-{D} > -2": 1,
    f"1.0 / (1 + {D}) >= 0.5": 1,
    f"sqrt({F}) > 0.95": 1,
    f"{F} ^ 2 > 0.9": 1,
    f"abs({F} - 0.95) < 0.02": 1,
    f"({F} > 0.9) IS TRUE": 1,
    f"({F} < 0.9) IS NOT TRUE": 1,
    f"nullif({F}, 1) > 0.95": 1,
    f"{F} * (SELECT 100) > (SELECT 92)": 1,
    f"{D} <= length(a.x) / 4": 1,
    f"{D} <= length(b.x) / 4": 1,
    f"{D} <= least(length(a.x), length(b.x)) / 4": 1,
    f"{F} >= 0.85 + a.zip / 40.0": 1,
    f"{F} >= 0.85 + a.id / 1000.0": 1,
    f"{F} >= 0.7 + a.zip / 40.0 + b.zip / 40.0": 1,
    f"1 - {D}::float / nullif({LONGER}, 0) > 0.8": 1,
    f"1 - {D}::float / {LONGER} > 0.8": 1,
    "levenshtein_less_equal(a.x, b.x, length(a.x) / 4) <= length(a.x) / 4": 1,
    f"0.4 * {F} + 0.6 * {G} > 0.85": 1,
    f"({F} + {G} + {T}) / 3 >= 0.8": 1,
    f"round((0.5 * {F} + 0.5 * {T})::numeric, 2) >= 0.85": 1,
    f"{T} * 0.25::real + similarity(reverse(a.x), reverse(b.x)) * 0.75::real >= 0.7": 1,
    f"{D} + {E} <= 2": 1,
    f"{F} - 0.1 * {E} > 0.9": 1,
    f"coalesce({F}, 0.5) + coalesce({G}, 0.9) > 1.7": 1,
    f"0.7 * {F} + 0.3 * (a.zip = b.zip)::int > 0.9": 1,
    f"CASE WHEN {F} > 0.9 THEN 2 ELSE 0 END + CASE WHEN {G} > 0.8 THEN 1 ELSE 0 END >= 3": 1,
    f"CASE WHEN {F} > 0.9 THEN 2 END + {G} + (a.born = b.born)::int >= 2.8": 1,
    f"{F} + {G} + 0.1 * (a.id < b.id)::int > 1.9": 1,
    f"{F} + {G} + a.zip / 50.0 > 1.9": 1,
    f"least({F}, {G}) > 0.85 AND {F} * {G} > 0.8": 2,
    f"{F} * {G} > 0.8": 1,
    f"greatest({F}, {G}) >= 0.93": 2,
    f"least({D}, {E} + 2) <= 2": 2,
    f"{F} > 0.95 OR {G} > 0.8": 2,
    f"a.x % b.x AND {D} < 1 OR levenshtein_less_equal(reverse(a.x), b.x, 2) <= 2": 2,
    f"a.born = b.born OR {F} > 0.95": 2,
    f"(a.zip = b.zip AND {F} > 0.9) OR {G} > 0.9": 2,
    f"a.zip = b.zip AND ({F} > 0.9 OR {G} > 0.9)": 2,
    f"b.id = 7 OR {F} > 0.95": 2,
    f"CASE WHEN a.born = b.born THEN 'born' WHEN {F} > 0.95 THEN 'name' END IS NOT NULL": 2,
    f"CASE WHEN {D} = 0 THEN 'same' WHEN {F} > 0.9 THEN 'close' ELSE 'far' END <> 'far'": 2,
    f"CASE WHEN {F} > 0.9 THEN 'close' ELSE 'far' END = 'close'": 1,
    "EXISTS (SELECT FROM unnest(ARRAY[b.x, reverse(b.x), b.x, NULL]) AS s"
    " WHERE jaro_winkler(a.x, s) > 0.95)": 1,
    "EXISTS (SELECT FROM unnest(string_to_array(a.x, ' ')::varchar[]) AS s"
    " WHERE edit_distance(upper(s), upper(split_part(b.x, ' ', 2))) * 2 < 1 AND s <> '')": 1,
    "a.x % ANY (string_to_array(b.x || ',' || b.x, ','))": 1,
    f"{F} > 0.97 OR EXISTS (SELECT FROM unnest(ARRAY[b.x || 's']) s WHERE a.x <#> s = 0)": 2,
}
JOINS = [
    "SELECT a.id, b.id FROM a JOIN b ON {}",
    "SELECT a.id, b.id FROM a LEFT JOIN b ON {}",
    "SELECT a.id, b.id FROM b LEFT JOIN a ON {}",
    "SELECT a.id FROM a WHERE EXISTS (SELECT FROM b WHERE {})",
    "SELECT a.id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE {})",
]


@pytest.mark.parametrize("condition", CONDITIONS)
def test_condition(db, condition):
    for join in JOINS:
        query = join.format(condition)
        check_rows(db, query)
        assert len(fuzzy_joins(db, query)) == 1, query
    [node] = check(db, JOINS[0].format(condition))
    assert len(node.get("Measures", ["one"])) <= CONDITIONS[condition]


@pytest.mark.parametrize("condition", list(CONDITIONS)[::4])
def test_condition_in_little_memory(db, condition):
    db.execute("SET pg_kernels.join_mem = '64kB'")
    wide = "(SELECT *, repeat(md5(id::text), 30) AS pad FROM {0} OFFSET 0) AS {0}"
    query = f"SELECT * FROM {wide.format('a')} LEFT JOIN {wide.format('b')} ON {condition}"
    assert check(db, query)[0]["Passes"] > 1


def test_sum_is_one_record_and_is_computed_once(db):
    total = f"0.4 * {F} + 0.6 * {G}"
    [node] = check(db, f"SELECT a.id, b.id, {total} FROM a JOIN b ON {total} > 0.85")
    assert node["Measures"][0].count(" + ") == 1
    assert node["Pairs Scored"] < 122 * 171 / 4


@pytest.mark.parametrize(
    "condition",
    [
        f"{F} * 100 <= 70",
        f"abs({F} - 0.5) > 0.4",
        f"-0.5 * {F} - 0.5 * {G} > -0.6",
        f"{F} > 0.9 OR a.id < b.id",
        f"{F} + random() > 1.9",
        f"{F} > a.id::float / b.id * 'NaN'::float OR NOT {F} > 0.9",
    ],
)
def test_what_has_no_bound_is_left_to_postgresql(db, condition):
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    with setting(db, "client_min_messages", "debug1"):
        assert fuzzy_joins(db, JOINS[0].format(condition)) == []
    assert any("plans no Fuzzy Join, since" in notice for notice in notices)


@pytest.mark.parametrize(
    "condition",
    [
        f"$1 * {F} + $2 * {G} > $3",
        f"$1 * {F} > $3 OR $2 * {G} > $3",
        f"round(($1 * {F})::numeric, 1) + $2 >= $3",
        f"$1 IS NULL OR coalesce({F}, $2) > $3",
    ],
)
def test_parameters_of_any_sign(db, condition):
    db.execute("SET plan_cache_mode = force_generic_plan")
    query = JOINS[0].format(condition)
    db.execute(f"PREPARE searched (float8, float8, float8) AS {query}")
    assert fuzzy_joins(db, "EXECUTE searched (1, 1, 1)")
    with setting(db, "pg_kernels.enable_join", "off"):
        db.execute(f"PREPARE looped (float8, float8, float8) AS {query}")
        assert not fuzzy_joins(db, "EXECUTE looped (1, 1, 1)")
    for values in [
        "0.5, 0.5, 0.9",
        "1, 0, 0.9",
        "1, -1, 0.3",
        "-1, -1, -0.4",
        "0, 0, -1",
        "0, 0, 0",
        "NULL, 1, 0.9",
        "1, 1, NULL",
        "'NaN', 1, 1.9",
        "1, 1, 'NaN'",
        "1e150, 1e-150, 9e149",
    ]:
        assert rows_of(db, f"EXECUTE searched ({values})") == rows_of(
            db, f"EXECUTE looped ({values})"
        ), values


def test_rescans_with_other_weights(db):
    query = f"""SELECT w, (SELECT count(*) FROM a, b WHERE w * {F} + (1 - w) * {G} > 0.85)
                FROM unnest('{{0.1, 0.9, 0.9, -1, 0.5}}'::float8[]) AS w"""
    check(db, query)


def pairs(db, left, right, condition):
    db.execute("CREATE TEMP TABLE a (x text, y text); CREATE TEMP TABLE b (x text, y text)")
    db.cursor().executemany("INSERT INTO a VALUES (%s, %s)", left)
    db.cursor().executemany("INSERT INTO b VALUES (%s, %s)", right)
    # So many that the pairs are searched for.
    db.execute("INSERT INTO b SELECT md5(i::text), md5(i::text) FROM generate_series(1, 99) AS i")
    query = f"SELECT a.x, b.x FROM a JOIN b ON {condition}"
    assert fuzzy_joins(db, query)
    return set(db.execute(query))


def test_allowed_edits_grow_with_the_length(db):
    left, right = [("elm", ""), ("blackthorn", "")], [("elk", ""), ("blakthorne", "")]
    assert pairs(db, left, right, f"{D} <= length(a.x) / 4") == {("blackthorn", "blakthorne")}


def test_swapped_names(db):
    straight = f"({F} + jaro_winkler(a.y, b.y)) / 2"
    crossed = "(jaro_winkler(a.x, b.y) + jaro_winkler(a.y, b.x)) / 2"
    condition = f"greatest({straight}, {crossed}) >= 0.93"
    assert pairs(db, [("laurel", "birch")], [("birch", "laurl")], condition) == {
        ("laurel", "birch")
    }


def test_rounding_at_the_cutoff(db):
    condition = "round(edit_similarity(a.x, b.x)::numeric, 1) >= 0.8"
    assert pairs(db, [("pine", "")], [("pint", ""), ("pant", "")], condition) == {("pine", "pint")}


def test_greatest_passes_over_a_null(db):
    condition = f"greatest({F}, jaro_winkler(a.y, b.y)) > 0.9"
    assert pairs(db, [("oak", None)], [("oak", "x"), (None, None)], condition) == {("oak", "oak")}


@pytest.mark.parametrize("divisor", [LONGER, "length(a.x)", "length(b.x)"])
def test_division_by_a_length_of_zero_fails_as_in_a_loop(db, divisor):
    with pytest.raises(psycopg.errors.DivisionByZero):
        pairs(db, [("oak", ""), ("", "")], [("", "")], f"1 - {D}::float / {divisor} > 0.8")


def test_what_a_case_avoids_does_not_fail(db):
    long = "x" * 300
    condition = f"""CASE WHEN length(a.x) BETWEEN 1 AND 255 AND length(b.x) <= 255
                         THEN {D}::float / length(a.x) END < 0.3"""
    left = [("cedar", ""), ("", ""), (long, "")]
    assert pairs(db, left, [("ceder", ""), (long, "")], condition) == {("cedar", "ceder")}


@pytest.mark.parametrize("kind", ["JOIN", "LEFT JOIN", "RIGHT JOIN"])
def test_alternatives_that_hold_for_most_pairs(db, kind):
    db.execute(
        """CREATE TEMP TABLE alike AS
           SELECT i AS id, nullif('smith' || i % 3, 'smith2') AS x, 'leeds' || i % 2 AS y
           FROM generate_series(1, 200) AS i"""
    )
    condition = "(jaro_winkler(a.x, b.x) > 0.97 OR a.y <#> b.y < 1) AND a.id > 3 AND b.id > 5"
    [node] = check(db, f"SELECT a.id, b.id FROM alike AS a {kind} alike AS b ON {condition}")
    assert node["Pairs Scored"] > 190 * 190
