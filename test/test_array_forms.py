"""However an array is stored or numbered, every function reads the same elements from it."""

import pytest

from test.optional import skip_without_lz4

COLUMNS = {"ids": "int[]", "names": "text[]", "scores": "float8[]", "sizes": "bigint[]"}
# A slice counts from 1, which evens out the results that keep their lower bounds.
CALLS = [
    "(SELECT md5(jaro_winkler_matrix(names, names)::text))",
    "ARRAY(SELECT m FROM jaro_winkler_join(ids, names, sizes, names, 0.99, names, names) AS m"
    " ORDER BY m)",
    "ARRAY(SELECT m FROM jaro_winkler_best(names, names, 2) AS m ORDER BY m)",
    "ARRAY(SELECT c FROM jaro_winkler_clusters(ids, names, 0.99) AS c ORDER BY c)",
    "(dedup(sizes))[:]",
    "(dedup(names, '-'))[:]",
    "dedup_compact(scores)",
    "ARRAY(SELECT t FROM group_top_k(scores, sizes, names, 2, sizes) AS t)",
    "(binom_array(sizes, 2))[:]",
    "(binom_array(sizes, sizes))[:]",
]
EVERY_CALL = f"ARRAY[{', '.join(f'({call})::text' for call in CALLS)}]"


@pytest.fixture(params=[5, 700], ids=["short", "toastable"])
def expected(db, request):
    """The results on plain arrays in memory, which the view `plain` makes."""
    db.execute(
        f"""CREATE TEMP VIEW plain AS
            SELECT array_agg(i) AS ids, array_agg('name ' || nullif(i % 90, 3)) AS names,
                   array_agg(nullif(i % 11, 4)::float8) AS scores, array_agg(i % 4::bigint) AS sizes
            FROM generate_series(1, {request.param}) AS i"""
    )
    return db.execute(f"SELECT {EVERY_CALL} FROM plain").fetchone()


@pytest.mark.parametrize(
    "storage", ["STORAGE EXTERNAL", "STORAGE MAIN", "COMPRESSION pglz", "COMPRESSION lz4"]
)
def test_stored(db, expected, storage):
    if "lz4" in storage:
        skip_without_lz4(db)
    db.execute("CREATE TEMP TABLE stored (LIKE plain)")
    for column in COLUMNS:
        db.execute(f"ALTER TABLE stored ALTER {column} SET {storage}")
    db.execute("INSERT INTO stored TABLE plain")
    assert db.execute(f"SELECT {EVERY_CALL} FROM stored").fetchone() == expected


def test_lower_bounds(db, expected):
    shifted = [
        f"(format('[%s:%s]=', {lower}, {lower} + cardinality({column}) - 1) || {column}::text)"
        f"::{array_type} AS {column}"
        for (column, array_type), lower in zip(
            COLUMNS.items(), [0, -2147483647, 2000000000, -3], strict=True
        )
    ]
    query = f"SELECT {EVERY_CALL} FROM (SELECT {', '.join(shifted)} FROM plain) AS shifted"
    assert db.execute(query).fetchone() == expected


@pytest.mark.parametrize("target", ["{}", "{}[1]"], ids=["assigned whole", "assigned an element"])
def test_expanded(db, expected, target):
    """PL/pgSQL expands an array when it is assigned. No call may alter the variable."""
    parameters = ", ".join(f"{column} {array_type}" for column, array_type in COLUMNS.items())
    db.execute(
        f"""CREATE FUNCTION pg_temp.twice({parameters}) RETURNS SETOF text[] LANGUAGE plpgsql AS $$
            BEGIN
                {" ".join(f"{name} := {name};" for name in map(target.format, COLUMNS))}
                RETURN NEXT {EVERY_CALL};
                RETURN NEXT {EVERY_CALL};
            END $$"""
    )
    rows = db.execute(f"SELECT pg_temp.twice({', '.join(COLUMNS)}) FROM plain").fetchall()
    assert rows == [expected, expected]


def test_result_outlives_the_variable_that_it_equals(db):
    db.execute(
        """CREATE FUNCTION pg_temp.copies() RETURNS SETOF text[] LANGUAGE plpgsql AS $$
           DECLARE a text[] := '{x,y}'; b text[];
           BEGIN
               a := dedup(a);
               b := dedup(a);
               a := '{z,z}';
               RETURN NEXT a;
               RETURN NEXT b;
               RETURN NEXT dedup(b);
           END $$"""
    )
    rows = db.execute("SELECT pg_temp.copies()").fetchall()
    assert rows == [(["z", "z"],), (["x", "y"],), (["x", "y"],)]


@pytest.mark.parametrize("storage", ["EXTERNAL", "EXTENDED"])
def test_toasted_scalars(db, storage):
    db.execute(
        f"""CREATE TEMP TABLE pages (body text, data bytea);
            ALTER TABLE pages ALTER body SET STORAGE {storage}, ALTER data SET STORAGE {storage};
            INSERT INTO pages
            SELECT repeat(letter, 5000), repeat(letter || 'z', 5000)::bytea
            FROM unnest('{{b,c,a}}'::text[]) AS letter"""
    )
    rows = db.execute(
        "SELECT jaro_winkler(body, repeat('b', 5000)), dedup_bytes(data, 1, true) FROM pages"
    )
    assert rows.fetchall() == [(1, b"bz"), (0, b"cz"), (0, b"az")]
    [(top,)] = db.execute("SELECT top_k(body, data, 2) FROM pages")
    assert top == ["c" * 5000, "b" * 5000]
