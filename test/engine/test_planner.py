"""The planner knows that the functions are costly and, where it can be known, how many rows."""

import pytest

from test.engine.observe import scalar


def texts(count):
    return f"'{{{','.join(f'name{i}' for i in range(count))}}}'::text[]"


def numbers(count):
    return f"'{{{','.join(map(str, range(count)))}}}'::int[]"


def plan(db, query):
    return scalar(db, f"EXPLAIN (FORMAT JSON) {query}")[0]["Plan"]


@pytest.fixture
def db(cluster):
    with cluster.connect() as connection:
        yield connection


RECORDS = "'{{a,b},{c,d},{e,f}}'::text[]"
ENTRIES = f"{numbers(500)}, {numbers(500)}, {numbers(500)}"
KNOWN_ROWS = {
    "best": (f"jaro_winkler_best({texts(70)}, {texts(40)})", 70),
    "best of k": (f"jaro_winkler_best({texts(70)}, {texts(40)}, k => 3)", 210),
    "best with ids": (
        f"jaro_winkler_best({numbers(70)}, {texts(70)}, {numbers(40)}, {texts(40)}, 3)",
        210,
    ),
    "best of records": (f"jaro_winkler_best({RECORDS}, {RECORDS}, 2)", 6),
    "clusters": (f"jaro_winkler_clusters({numbers(70)}, {texts(70)}, 0.9)", 70),
    "padded groups": (f"group_top_k({ENTRIES}, 4, groups => {numbers(30)})", 120),
}


@pytest.mark.parametrize(("call", "rows"), KNOWN_ROWS.values(), ids=KNOWN_ROWS)
def test_rows_are_known_from_constant_arrays(db, call, rows):
    assert scalar(db, f"SELECT count(*) FROM {call}") == rows
    assert plan(db, f"SELECT * FROM {call}")["Plan Rows"] == rows


@pytest.mark.parametrize(
    "call",
    [
        "jaro_winkler_best(names, names)",
        "jaro_winkler_join(names, names)",
        "jaro_winkler_clusters(ids, names, 0.9)",
        "group_top_k(ids, ids, ids, 1, ids)",
    ],
)
@pytest.mark.parametrize(
    "arrays",
    [
        "SELECT array_agg(id) AS ids, array_agg(name) AS names FROM people",
        """SELECT array_agg(id) AS ids, array_agg(people.name::varchar) AS names
           FROM people JOIN people AS again USING (id)""",
        "SELECT ARRAY(SELECT id FROM people) AS ids, (SELECT array_agg(name) FROM people) AS names",
    ],
)
def test_rows_are_known_from_the_query_that_builds_the_arrays(db, call, arrays):
    db.execute(
        """CREATE TEMP TABLE people AS
           SELECT id, id::text AS name FROM generate_series(1, 25000) AS id;
           ANALYZE people"""
    )
    assert plan(db, f"SELECT c.* FROM ({arrays}) AS a, {call} AS c")["Plan Rows"] == 25_000


@pytest.mark.parametrize(
    "call",
    [
        "jaro_winkler_best(names, names)",
        "jaro_winkler_join(names, names)",
        "jaro_winkler_clusters(ids, names, 0.9)",
        "group_bottom_k(ids, ids, ids, 1)",
        "jaro_winkler_matrix(names, names)",
        "dedup(ids)",
    ],
)
@pytest.mark.parametrize(("rows", "analyzed"), [(500, False), (10_000, True)])
def test_small_calls_do_not_set_off_jit(db, call, rows, analyzed):
    db.execute(
        f"""CREATE TEMP TABLE tens AS
            SELECT array_agg(id) AS ids, array_agg(id::text) AS names
            FROM generate_series(1, {10 * rows}) AS id GROUP BY id / 10"""
    )
    if analyzed:
        db.execute("ANALYZE tens")
    cost = plan(db, f"SELECT count(c) FROM tens, {call} AS c")["Total Cost"]
    assert cost < float(scalar(db, "SHOW jit_above_cost"))


def test_unknown_arrays_are_not_taken_for_ten_elements(db):
    db.execute("CREATE TEMP TABLE stored (names text[])")
    scan = plan(db, "SELECT c.* FROM stored, jaro_winkler_best(names, names) AS c")["Plans"][1]
    assert scan["Plan Rows"] >= 100


@pytest.mark.parametrize(
    "call",
    [
        "jaro_winkler_best(NULL::text[], NULL::text[])",
        "jaro_winkler_best('{a}'::text[], '{a}'::text[], NULL::int)",
        "jaro_winkler_best('{a}'::text[], '{a}'::text[], -1)",
        "jaro_winkler_clusters('{}'::int[], '{}', 0.9)",
        "group_top_k(ARRAY[1], ARRAY[1], ARRAY[1], 2147483647, ARRAY[1, 2, 3], NULL)",
        "group_top_k(ARRAY[1], ARRAY[1], ARRAY[1], 0, ARRAY[1])",
    ],
)
def test_odd_constants_can_be_planned(db, call):
    assert plan(db, f"SELECT * FROM {call}")["Plan Rows"] >= 1


@pytest.mark.parametrize(
    "costly",
    [
        "jaro_winkler(name, 'x') > 0.9",
        "jaro_winkler_matrix(names, names) IS NULL",
        "dedup(names) IS NULL",
        "dedup_compact(names) IS NULL",
        "binom(id, 2) > 5",
        "binom_array(ids, 2) IS NULL",
    ],
)
def test_cheap_conditions_are_checked_first(db, costly):
    db.execute("CREATE TEMP TABLE t (id bigint, ids bigint[], name text, names text[])")
    conditions = plan(db, f"SELECT FROM t WHERE {costly} AND id + 1 = 7")["Filter"]
    assert conditions.index("id + 1") < conditions.index(costly.partition("(")[0])
