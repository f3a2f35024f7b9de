"""SQLAlchemy and Django each run a planned join and an indexed look-up, with bound parameters."""

import django
import pytest
import sqlalchemy as sa
from django.conf import settings
from django.db import connection, models
from rapidfuzz.distance import JaroWinkler, Levenshtein

from test.index.compare import create_names
from test.index.servers import own_server

PROBE = "o'hanna smith"
CUTOFF = 0.93


@pytest.fixture(scope="module")
def server():
    with own_server() as server:
        with server.connect() as db:
            create_names(db, 20_000)
            db.execute(
                "CREATE TABLE p (id, s) AS SELECT i, name_of(-i) FROM generate_series(1, 300) AS i"
            )
            db.execute("CREATE TABLE q AS SELECT * FROM t WHERE id <= 400")
            db.execute("ANALYZE")
        yield server


@pytest.fixture(scope="module")
def expected(server):
    with server.connect() as db:
        p, q, t = (
            db.execute(f"SELECT id, s FROM {table} WHERE s IS NOT NULL").fetchall()
            for table in "pqt"
        )
    answers = {
        "pairs": sorted(
            (i, j) for i, a in p for j, b in q if JaroWinkler.similarity(a, b) >= CUTOFF
        ),
        "nearest": sorted(1 - JaroWinkler.similarity(s, PROBE) for _, s in t)[:5],
        "within": sorted(i for i, s in t if Levenshtein.distance(s, PROBE) <= 2),
    }
    assert all(answers.values())
    return answers


def test_sqlalchemy(server, expected):
    engine = sa.create_engine(
        "postgresql+psycopg://", creator=server.connect, poolclass=sa.NullPool
    )
    p, q, t = (sa.table(name, sa.column("id"), sa.column("s", sa.Text)) for name in "pqt")
    distance = t.c.s.op("<~>", return_type=sa.Float)(PROBE)
    join = sa.select(p.c.id, q.c.id).join_from(p, q, sa.func.jaro_winkler(p.c.s, q.c.s) >= CUTOFF)
    nearest = sa.select(distance).order_by(distance).limit(5)
    within = sa.select(t.c.id).where(sa.func.edit_distance(t.c.s, PROBE) <= 2)
    with engine.connect() as db:
        assert sorted(map(tuple, db.execute(join))) == expected["pairs"]
        assert db.scalars(nearest).all() == expected["nearest"]
        assert sorted(db.scalars(within)) == expected["within"]
        for query, node in [(join, "Fuzzy Join"), (nearest, "characters"), (within, "characters")]:
            compiled = query.compile(engine)
            assert compiled.params
            assert node in str(db.exec_driver_sql(f"EXPLAIN {compiled}", compiled.params).all())


def test_django(server, expected):
    database = {
        "ENGINE": "django.db.backends.postgresql",
        "HOST": str(server.socket_dir),
        "USER": "postgres",
        "NAME": "postgres",
        "OPTIONS": {"server_side_binding": True},
    }
    settings.configure(DATABASES={"default": database})
    django.setup()

    def model(table):
        meta = type("Meta", (), {"app_label": "people", "db_table": table})
        members = {"__module__": __name__, "Meta": meta, "s": models.TextField(null=True)}
        return type(table.upper(), (models.Model,), members)

    class Score(models.Func):
        function = "jaro_winkler"
        output_field = models.FloatField()

    class Distance(models.Func):
        template, arg_joiner = "(%(expressions)s)", " <~> "
        output_field = models.FloatField()

    class Edits(models.Func):
        function = "edit_distance"
        output_field = models.IntegerField()

    p, q, t = (model(table).objects for table in "pqt")
    close = q.alias(score=Score(models.OuterRef("s"), "s")).filter(score__gte=CUTOFF)
    join = p.filter(models.Exists(close)).values_list("id", flat=True)
    by_distance = t.annotate(distance=Distance("s", models.Value(PROBE))).order_by("distance")
    nearest = by_distance.values_list("distance", flat=True)[:5]
    by_edits = t.alias(edits=Edits("s", models.Value(PROBE))).filter(edits__lte=2)
    within = by_edits.values_list("id", flat=True)
    try:
        assert sorted(join) == sorted({left for left, _ in expected["pairs"]})
        assert list(nearest) == expected["nearest"]
        assert sorted(within) == expected["within"]
        for query, node in [(join, "Fuzzy Join"), (nearest, "characters"), (within, "characters")]:
            assert node in query.explain()
    finally:
        connection.close()
