"""Each test has a database of its own, whose VACUUMs no other test's snapshot can hold back."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from test.cluster import Cluster
from test.index.compare import NAME_OF

NUMBERS = itertools.count()


@pytest.fixture(scope="session")
def index_server():
    with Cluster({"autovacuum": "off"}) as server:
        with server.connect("template1") as template:
            template.execute(NAME_OF)
        yield server


@pytest.fixture
def connect(index_server):
    name = f"index_{next(NUMBERS)}"
    opened = []

    def connect(**options):
        opened.append(index_server.connect(name, **options))
        return opened[-1]

    with index_server.connect() as admin:
        admin.execute(f"CREATE DATABASE {name}")
        yield connect
        for connection in opened:
            connection.close()
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
def db(connect):
    return connect()


@pytest.fixture
def background(connect):
    """Starts a statement on a connection, and gives its future."""
    with ThreadPoolExecutor() as pool:
        yield lambda db, statement: pool.submit(db.execute, statement)


@pytest.fixture
def trees(db):
    db.execute(
        """CREATE TABLE t (id, s, tag) AS VALUES (1, 'cedar', 0), (2, 'cedars', 0), (3, 'ceder', 0),
                                                 (4, 'alder', 1), (5, 'oak', 1), (6, NULL, 0);
           CREATE INDEX characters ON t USING fuzzy (s);
           CREATE INDEX trigrams ON t USING fuzzy (s fuzzy_trigram_ops)"""
    )
    return db
