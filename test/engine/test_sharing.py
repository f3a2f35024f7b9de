"""Nobody is stuck behind another's call, and buffers are reused, then given back."""

import psutil
import pytest

from test.engine.calls import CHECKED, ENDLESS_ROWS, SHORT, last_device
from test.engine.observe import (
    MEGABYTE,
    PATIENCE_SECONDS,
    activity,
    backend,
    frozen,
    reload,
    scalar,
    settled_engine,
    shared_buffers,
    shared_memory,
    wait_until,
)


@pytest.fixture
def impatient(connect, each_device):
    db = connect(each_device)
    db.execute(f"SET statement_timeout = '{PATIENCE_SECONDS}s'")
    return db


@pytest.mark.parametrize("function", ["jaro_winkler_best", "jaro_winkler_matrix"])
def test_short_calls_finish_beside_long_ones(
    server, impatient, start, endless_on, each_device, function
):
    reload(server, {"pg_kernels.max_threads": "2"})
    query = endless_on(each_device)[function]
    long_calls = [start(query, device=each_device)[1] for _ in range(3)]
    for name in ("dedup_compact", "jaro_winkler_join", "group_top_k"):
        CHECKED[name].verify(impatient)
        assert last_device(impatient) == each_device
    assert not any(call.done() for call in long_calls)


def test_nobody_waits_for_a_backend_that_stopped_taking_rows(server, impatient, start, each_device):
    reload(server, {"pg_kernels.max_threads": "1"})
    stuck, call = start(ENDLESS_ROWS["jaro_winkler_join"], "returning", device=each_device)
    with frozen(backend(stuck)):
        for short in CHECKED.values():
            short.verify(impatient)
        assert activity(impatient)[stuck.info.backend_pid].state == "returning"
    assert not call.done()


def test_client_that_stopped_reading_holds_nothing_in_the_engine(db, connect):
    deaf = connect()
    deaf.pgconn.send_query(b"SELECT m.* FROM words, jaro_winkler_join(a[:999], b[:999], 0) AS m")
    waits_for = "SELECT wait_event FROM pg_stat_activity WHERE pid = %s"
    wait_until(lambda: scalar(db, waits_for, deaf.info.backend_pid) == "ClientWrite", "it blocks")
    assert activity(db) == {}
    SHORT.verify(db)
    deaf.close()


def test_buffers_are_reused_then_given_back(server, connect, each_device):
    db = connect(each_device)
    big = "SELECT cardinality(dedup(array_fill(1::bigint, ARRAY[8000000])))"
    SHORT.verify(db)
    running = settled_engine(server)
    at_rest = running.memory_info().rss

    assert scalar(db, big) == 8_000_000
    first = shared_buffers(running)
    assert sum(first.values()) >= 60 * MEGABYTE
    assert scalar(db, big) == 8_000_000
    assert shared_buffers(running) == first
    assert shared_memory(backend(db)) >= 60 * MEGABYTE

    wait_until(lambda: not shared_buffers(running), "the engine gives the buffer back")
    assert shared_memory(backend(db)) == 0
    if each_device == "cpu":  # The driver keeps memory of its own.
        wait_until(lambda: running.memory_info().rss < at_rest + 16 * MEGABYTE, "the heap shrinks")
    assert scalar(db, big) == 8_000_000


def test_closed_connections_leave_nothing_in_the_engine(server, db, connect):
    def footprint(process: psutil.Process):
        return process.num_fds(), len(shared_buffers(process))

    SHORT.verify(db)
    running = settled_engine(server)
    before = footprint(running)
    for _ in range(20):
        with connect() as visitor:
            SHORT.verify(visitor)
    wait_until(lambda: footprint(running) <= before, "descriptors and buffers are as before")
