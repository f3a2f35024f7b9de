"""SQLAlchemy and Django run planned joins and indexed look-ups, with bound parameters.

They connect as an ordinary role, and through PgBouncer.
"""

import os
import shutil
import subprocess

import django
import psycopg
import pytest
import sqlalchemy as sa
from django.conf import settings
from django.contrib.postgres import search
from django.db import connection, models
from rapidfuzz.distance import JaroWinkler, Levenshtein

from test.engine.observe import wait_until
from test.index.compare import create_names, only
from test.index.servers import own_server

PROBE = "o'hanna smith"
CUTOFF = 0.93
BY_PG_TRGM = {
    "similar": "WHERE similarity(s, 'jon smith') > 0.6 ORDER BY id",
    "closest": "ORDER BY s <-> 'jon smith', id LIMIT 5",
    "by word": "WHERE word_similarity('smyt', s) > 0.7 ORDER BY id",
    "by operator": "WHERE 'smyth' <% s ORDER BY id",
}


@pytest.fixture(scope="module")
def server():
    with own_server() as server:
        with server.connect() as db:
            create_names(db, 20_000)
            db.execute(
                "CREATE TABLE p (id, s) AS SELECT i, name_of(-i) FROM generate_series(1, 300) AS i"
            )
            db.execute("CREATE TABLE q AS SELECT * FROM t WHERE id <= 400")
            db.execute("CREATE EXTENSION pg_trgm; ANALYZE")
            db.execute("CREATE ROLE shop LOGIN; GRANT SELECT ON p, q, t TO shop")
        yield server


@pytest.fixture(scope="module")
def pooler(server):
    """Gives the parameters of a connection."""
    folder = server.socket_dir
    (folder / "users").write_text('"shop" ""\n')
    # Before version 1.21, only a session's own connection keeps its prepared statements.
    (folder / "pooler.ini").write_text(f"""
[databases]
postgres = host={folder} port={server.port}
[pgbouncer]
pool_mode = session
unix_socket_dir = {folder}
listen_port = {server.port + 1}
auth_type = trust
auth_file = {folder}/users
""")
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    if program is None:
        pytest.skip("PgBouncer is not installed")
    with subprocess.Popen([program, "-q", folder / "pooler.ini"], user=folder.stat().st_uid) as run:
        try:
            wait_until((folder / f".s.PGSQL.{server.port + 1}").exists, "PgBouncer listens")
            yield {"host": str(folder), "port": server.port + 1, "user": "shop"}
        finally:
            run.kill()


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
        "best": {i: min((Levenshtein.distance(a, b), j) for j, b in q)[1] for i, a in p},
    }
    with server.connect() as db, only(db, "seqscan"):
        for name, clause in BY_PG_TRGM.items():
            answers[name] = [id_ for (id_,) in db.execute(f"SELECT id FROM t {clause}")]
    assert all(answers.values())
    return answers


def test_sqlalchemy(pooler, expected):
    engine = sa.create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(dbname="postgres", prepare_threshold=0, **pooler),
        poolclass=sa.NullPool,
    )
    p, q, t = (sa.table(name, sa.column("id"), sa.column("s", sa.Text)) for name in "pqt")
    distance = t.c.s.op("<~>", return_type=sa.Float)(PROBE)
    join = sa.select(p.c.id, q.c.id).join_from(p, q, sa.func.jaro_winkler(p.c.s, q.c.s) >= CUTOFF)
    nearest = sa.select(distance).order_by(distance).limit(5)
    within = sa.select(t.c.id).where(sa.func.edit_distance(t.c.s, PROBE) <= 2)
    by_edits = sa.select(q.c.id).order_by(sa.func.edit_distance(p.c.s, q.c.s), q.c.id)
    best = sa.select(p.c.id, by_edits.limit(1).correlate(p).scalar_subquery())
    best = best.where(p.c.s.is_not(None))
    by_word = sa.select(t.c.id).where(t.c.s.bool_op("%>")("smyth")).order_by(t.c.id)
    with engine.connect() as db:
        for _ in range(12):  # Long enough for generic plans.
            assert db.scalars(by_word).all() == expected["by operator"]
            assert dict(db.execute(best).all()) == expected["best"]
        assert sorted(map(tuple, db.execute(join))) == expected["pairs"]
        assert db.scalars(nearest).all() == expected["nearest"]
        assert sorted(db.scalars(within)) == expected["within"]
        for query, node in [
            (join, "Fuzzy Join"),
            (best, "Fuzzy Join"),
            (nearest, "characters"),
            (within, "characters"),
            (by_word, "trigrams"),
        ]:
            compiled = query.compile(engine)
            assert compiled.params
            assert node in str(db.exec_driver_sql(f"EXPLAIN {compiled}", compiled.params).all())


def test_django(pooler, expected):
    database = {
        "ENGINE": "django.db.backends.postgresql",
        **{name.upper(): value for name, value in pooler.items()},
        "NAME": "postgres",
        "OPTIONS": {"server_side_binding": True, "prepare_threshold": 0},
    }
    settings.configure(DATABASES={"default": database}, INSTALLED_APPS=["django.contrib.postgres"])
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
    candidates = q.alias(edits=Edits(models.OuterRef("s"), "s")).order_by("edits", "id")
    best = p.exclude(s=None).values_list("id", models.Subquery(candidates.values("id")[:1]))
    ids = t.order_by("id").values_list("id", flat=True)
    by_pg_trgm = {
        "similar": ids.alias(x=search.TrigramSimilarity("s", "jon smith")).filter(x__gt=0.6),
        "closest": ids.order_by(search.TrigramDistance("s", "jon smith"), "id")[:5],
        "by word": ids.alias(x=search.TrigramWordSimilarity("smyt", "s")).filter(x__gt=0.7),
        "by operator": ids.filter(s__trigram_word_similar="smyth"),
    }
    try:
        for name, query in by_pg_trgm.items():
            assert "trigrams" in query.explain()
            assert list(query) == expected[name]
        assert dict(best) == expected["best"]
        assert "Fuzzy Join" in best.explain()
        assert sorted(join) == sorted({left for left, _ in expected["pairs"]})
        assert list(nearest) == expected["nearest"]
        assert sorted(within) == expected["within"]
        for query, node in [(join, "Fuzzy Join"), (nearest, "characters"), (within, "characters")]:
            assert node in query.explain()
    finally:
        connection.close()
