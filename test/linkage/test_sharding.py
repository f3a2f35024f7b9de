"""docs/sharding.md, on a coordinator and two nodes."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import psycopg
import pytest

from bench.labelled import pairwise_f1
from bench.people import people
from test.cluster import PATIENCE_SECONDS, Cluster
from test.examples import DATABASE, ROOT, check_sql, create_database, read_examples
from test.join.compare import fuzzy_joins

PAGE = ROOT / "docs/sharding.md"
ON_NODES = read_examples(PAGE, "sql node")
ON_COORDINATOR = read_examples(PAGE, "sql")
FIELDS = ("given", "surname", "born", "street")
PEOPLE = people(4000, np.random.default_rng(1)).tables["people"]


def create_people(db):
    db.execute(f"CREATE TABLE people (id bigint, {' text, '.join(FIELDS)} text)")
    with db.cursor().copy("COPY people FROM STDIN") as copy:
        for row in zip(*(PEOPLE[name].astype(str) for name in ("id", *FIELDS)), strict=True):
            copy.write_row([*map(str, row)])


def fill_tables(db):
    """Short names over few letters, so that many scores tie."""
    generator = random.Random(1)
    for table in ("customers", "accounts"):
        with db.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for key in generator.sample(range(-5000, 5000), 3000):
                name = "".join(generator.choices("aelné", k=generator.randint(4, 7)))
                copy.write_row((key, name if key % 50 else None))


@pytest.fixture(scope="module")
def nodes(device):
    with (
        Cluster({"pg_kernels.device": device}) as one,
        Cluster({"pg_kernels.device": device}) as two,
    ):
        for node in (one, two):
            create_database(node, ON_NODES)
            check_sql(node, ON_NODES)
        yield one, two


@pytest.fixture(scope="module")
def coordinator(nodes):
    with Cluster() as cluster:
        create_database(cluster, ON_NODES)  # Without the extension.
        with cluster.connect(DATABASE) as db:
            db.execute("CREATE TABLE customers (id bigint, name text)")
            db.execute("CREATE TABLE accounts (id bigint, name text)")
            fill_tables(db)
            create_people(db)
        hosts = {"node1": nodes[0].socket_dir, "node2": nodes[1].socket_dir}
        check_sql(cluster, ON_COORDINATOR, variables=hosts | {"password": "unused"})
        yield cluster


def test_shards_give_the_single_node_answer(coordinator):
    with Cluster() as single:
        create_database(single, ON_NODES)
        check_sql(single, ON_NODES)
        with single.connect(DATABASE) as db:
            fill_tables(db)
            assert "Fuzzy Join" in str(db.execute("EXPLAIN TABLE matches").fetchall())
            expected = sorted(db.execute("TABLE matches"))
    with coordinator.connect(DATABASE) as db:
        assert sorted(db.execute("TABLE links")) == expected
    assert len(expected) > 5000
    assert len({(customer, score) for customer, _, score in expected}) < len(expected), "no ties"


def test_shards_give_the_single_node_entities(coordinator, nodes):
    with nodes[0].connect(DATABASE) as db:
        assert fuzzy_joins(db, "TABLE pairs")
    alone = f"SELECT id, entity_id(id, ROW({', '.join(FIELDS)})) OVER () FROM people"
    with coordinator.connect(DATABASE) as db:
        found = sorted(db.execute("TABLE persons"))
        assert found == sorted(db.execute(alone))
    assert pairwise_f1(PEOPLE["entity"], [person for _, person in found]) > 0.9


def test_nodes_work_at_the_same_time(coordinator, nodes):
    """Both nodes reach a closed gate in their share of the query. Taking turns, only one would."""
    with coordinator.connect(DATABASE) as db, ThreadPoolExecutor() as pool:
        with ExitStack() as closed_gates:
            keepers = [closed_gates.enter_context(node.connect(DATABASE)) for node in nodes]
            for keeper in keepers:
                keeper.execute("""
                    ALTER VIEW matches RENAME TO ungated;
                    CREATE VIEW matches AS
                    SELECT * FROM ungated WHERE pg_advisory_xact_lock_shared(1)::text = '';
                    SELECT pg_advisory_lock(1)""")
            gathering = pool.submit(db.execute, "TABLE matches")
            waiting = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"
            deadline = time.monotonic() + PATIENCE_SECONDS
            while not all(keeper.execute(waiting).rowcount for keeper in keepers):
                assert time.monotonic() < deadline and not gathering.done()
                time.sleep(0.01)
        assert sorted(gathering.result()) == sorted(db.execute("TABLE links"))


def test_a_node_that_is_down_fails_the_query(coordinator, nodes):
    nodes[1].stop()
    try:
        with coordinator.connect(DATABASE) as db, pytest.raises(psycopg.Error, match="node2"):
            db.execute("TABLE matches")
    finally:
        nodes[1].start()
