"""max_threads and max_memory hold for all connections together, and follow a reload."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psycopg
import pytest

from test.cluster import Cluster
from test.engine.calls import CHECKED, ENDLESS, SHORT
from test.engine.observe import (
    MEGABYTE,
    PATIENCE_SECONDS,
    activity,
    backend,
    busy_threads,
    collect_warnings,
    engine,
    failure,
    frozen,
    memory_growth,
    memory_needed,
    reload,
    scalar,
    settled_engine,
    wait_for_state,
    wait_until,
)

CORES = len(os.sched_getaffinity(0))
several_cores = pytest.mark.skipif(CORES < 2, reason="needs two cores")


@several_cores
def test_max_threads_holds_for_all_calls_together(server, start):
    reload(server, {"pg_kernels.max_threads": "1"})
    for _ in range(3):
        start()
    running = settled_engine(server)
    # On a loaded machine, a thread that has handed over its turn may wait long to fall asleep.
    wait_until(lambda: busy_threads(running) == 1, "it uses one")


@several_cores
def test_max_threads_follows_a_reload_in_the_middle_of_a_call(server, start):
    start()
    running = engine(server)
    wait_until(lambda: 2 <= busy_threads(running) <= CORES, "it uses several cores by default")
    for limit in (1, 2, 1):
        reload(server, {"pg_kernels.max_threads": str(limit)})
        wait_until(lambda n=limit: busy_threads(running) == n, f"it uses {limit}")


def test_job_that_cannot_be_split_names_the_setting_and_the_amount(server, db):
    call = CHECKED["group_top_k"]
    reload(server, {"pg_kernels.max_memory": "1MB"})
    needed = memory_needed(db, call.query, "max_memory")
    assert needed > MEGABYTE
    running = engine(server)

    reload(server, {"pg_kernels.max_memory": f"{needed + MEGABYTE}B"})

    def fits():
        try:
            call.verify(db)
        except psycopg.errors.OutOfMemory:
            return False
        return True

    wait_until(fits, "the amount that the error named is enough")
    assert engine(server) == running


@pytest.fixture
def waiting(server, db, start):
    """A budget with room for one endless call, that call, and a second that waits for it."""
    reload(server, {"pg_kernels.max_memory": "1MB"})
    needed = memory_needed(db, ENDLESS, "max_memory")
    server_limit = {"pg_kernels.max_memory": f"{needed * 3 // 2}B"}
    reload(server, server_limit)
    engine(server).kill()  # The next one is sure to have the new limit.
    wait_until(lambda: answers(db), "a new engine serves")
    return start(), start(state="waiting")


def answers(db):
    try:
        SHORT.verify(db)
    except psycopg.errors.SystemError:
        return False
    return True


def test_job_waits_for_its_share_and_runs_when_it_is_free(db, waiting):
    (holder, _), (waiter, call) = waiting
    assert activity(db)[waiter.info.backend_pid].progress == 0
    holder.cancel()
    wait_for_state(db, waiter, "running", call)


def test_raised_max_memory_lets_a_waiting_job_run(server, db, waiting):
    (_, held), (waiter, call) = waiting
    reload(server, {"pg_kernels.max_memory": "2GB"})
    wait_for_state(db, waiter, "running", call)
    assert not held.done()


def test_lowered_max_memory_fails_a_job_that_would_wait_for_ever(server, waiting):
    (_, held), (_, call) = waiting
    reload(server, {"pg_kernels.max_memory": "1MB"})
    assert failure(call).sqlstate == "53200"
    assert not held.done()


def test_waiting_job_can_be_cancelled(db, waiting):
    (holder, _), (waiter, call) = waiting
    waiter.cancel()
    assert failure(call).sqlstate == "57014"
    wait_until(lambda: set(activity(db)) == {holder.info.backend_pid}, "it has left the queue")


def test_short_call_that_fits_passes_a_waiting_one(db, waiting):
    db.execute(f"SET statement_timeout = '{PATIENCE_SECONDS}s'")
    CHECKED["jaro_winkler_best"].verify(db)
    assert sorted(row.state for row in activity(db).values()) == ["running", "waiting"]


LARGE_RESULTS = {
    "matrix": ("SELECT cardinality(jaro_winkler_matrix(a[:5000], b[:5000])) FROM words", 5000**2),
    "join": ("SELECT count(*) FROM words, jaro_winkler_join(a[:2000], b[:2000], 0)", 2000**2),
    "best": ("SELECT count(*) FROM words, jaro_winkler_best(a[:4000], b[:2000], 1000)", 4_000_000),
}


@pytest.mark.parametrize(("query", "size"), LARGE_RESULTS.values(), ids=LARGE_RESULTS)
def test_job_larger_than_the_budget_is_split(server, db, threads, query, size):
    budget = 48 * MEGABYTE
    reload(server, {"pg_kernels.max_memory": f"{budget}B"})
    CHECKED["jaro_winkler_best"].verify(db)
    running = settled_engine(server)
    call = threads.submit(scalar, db, query)
    assert memory_growth(running, call) <= budget
    assert call.result() == size


def test_thousands_of_fields_in_a_large_alphabet_stay_within_the_budget(server, db, threads):
    budget = 48 * MEGABYTE
    reload(server, {"pg_kernels.max_memory": f"{budget}B"})
    db.execute(
        """CREATE TEMP TABLE wide AS
           SELECT array_agg(fields) AS records
           FROM (SELECT array_agg(chr(19968 + abs(hashint4(5000 * i + field)) % 10000)) AS fields
                 FROM generate_series(1, 50) AS i, generate_series(1, 5000) AS field
                 GROUP BY i) AS each_record"""
    )
    CHECKED["jaro_winkler_best"].verify(db)
    running = settled_engine(server)
    query = "SELECT count(*) FROM wide, jaro_winkler_join(records, records)"
    call = threads.submit(scalar, db, query)
    assert memory_growth(running, call) <= budget
    assert call.result() == 50


@pytest.mark.parametrize("limit", ["256:4096", "256:256"], ids=["soft", "hard"])
def test_more_connections_than_descriptors(limit):
    settings = {"max_connections": 320, "pg_kernels.device": "cpu"}
    with Cluster(settings, descriptor_limit=limit) as server, ExitStack() as stack:
        clients = [stack.enter_context(server.connect()) for _ in range(300)]
        warnings = [collect_warnings(client) for client in clients]
        together = threading.Barrier(len(clients))

        def call(client):
            together.wait()
            return scalar(client, "SELECT dedup_bytes(repeat('ab', 600000)::bytea, 1, true)")

        with ThreadPoolExecutor(len(clients)) as pool:
            assert list(pool.map(call, clients)) == [b"ab"] * len(clients)
        assert not any(warnings)
        assert server.log_text().count("engine: started") == 1
        assert "could not" not in server.log_text()


def test_call_inside_another_does_not_wait_for_its_memory(server, connect, each_device):
    """Padding checks the domain, which makes a large call, while the first one returns its rows."""
    db = connect(each_device)
    db.execute(
        """CREATE DOMAIN pg_temp.checked AS int CHECK (
               VALUE > 0 OR cardinality(dedup_compact(array_fill(VALUE, ARRAY[3000000]))) = 1)"""
    )
    outer = """SELECT count(*)
               FROM entries, group_top_k(scores, repeats, ids::pg_temp.checked[], 1000,
                                         ARRAY(SELECT generate_series(-1, 499)))"""
    reload(server, {"pg_kernels.max_memory": "1MB"})
    inner = "SELECT dedup_compact(array_fill(0, ARRAY[3000000]))"
    needed = max(memory_needed(db, query, "max_memory") for query in (outer, inner))
    reload(server, {"pg_kernels.max_memory": f"{needed + 2 * MEGABYTE}B"})
    engine(server).kill()  # The next one is sure to have the new limit.
    wait_until(lambda: answers(db), "a new engine serves")
    db.execute(f"SET statement_timeout = '{PATIENCE_SECONDS}s'")
    if each_device == "cpu":
        assert scalar(db, outer) == 501_000
    else:
        with pytest.raises(psycopg.errors.OutOfMemory, match="inside another"):
            db.execute(outer)


def test_search_that_is_not_read_gives_way_and_then_goes_on(server, db, start):
    query = """SELECT ARRAY[count(*), sum(hashint8(left_id * 100000::bigint + right_id))]
               FROM words, jaro_winkler_join(a[:3000], b[:3000], 0)"""
    every_pair = """SELECT ARRAY[count(*), sum(hashint8(i * 100000::bigint + j))]
                    FROM generate_series(1, 3000) AS i, generate_series(1, 3000) AS j"""
    reload(server, {"pg_kernels.max_memory": "1MB"})
    needed = max(memory_needed(db, call, "max_memory") for call in (query, ENDLESS))
    reload(server, {"pg_kernels.max_memory": f"{needed + 2 * MEGABYTE}B"})
    engine(server).kill()  # The next one is sure to have the new limit.
    wait_until(lambda: answers(db), "a new engine serves")

    reader, call = start(query, state="returning")
    with frozen(backend(reader)):
        wait_until(lambda: busy_threads(engine(server)) == 0, "the engine rests")
        assert reader.info.backend_pid in activity(db)
        other, _ = start(ENDLESS)
        assert reader.info.backend_pid not in activity(db)
        other.cancel()
    assert call.result() == scalar(db, every_pair)
