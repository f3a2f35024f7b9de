"""Cancel, statement_timeout and pg_terminate_backend stop a call in any phase, and free it all.

These tests tell a call that was stopped from one that ran to its end; they time nothing.
"""

import signal
from functools import partial

import psycopg
import pytest

from test.engine.calls import CHECKED, ENDLESS, ENDLESS_ROWS, ENDLESS_SCORING, SHORT
from test.engine.observe import (
    MEGABYTE,
    activity,
    backend,
    busy_threads,
    engine,
    failure,
    frozen,
    scalar,
    settled_engine,
    temporary_files,
    wait_until,
)

SIGNALS = {"pg_cancel_backend": "57014", "pg_terminate_backend": "57P01"}


def interrupt(db, how, caller, call):
    assert scalar(db, f"SELECT {how}(%s)", caller.info.backend_pid)
    assert failure(call).sqlstate == SIGNALS[how]


def has_progress(db, caller):
    """A join is not listed between the preparing of its targets and its first batch."""
    call = activity(db).get(caller.info.backend_pid)
    return call and call.progress > 0


def sockets(process):
    """All descriptors but those of tables, which the server opens as it pleases."""
    return process.num_fds() - len(process.open_files())


def assert_engine_comes_to_rest(server, db):
    wait_until(lambda: not activity(db), "the engine has dropped the call")
    wait_until(lambda: busy_threads(engine(server)) == 0, "the engine is idle")
    wait_until(lambda: not temporary_files(server), "temporary files are gone")


@pytest.mark.parametrize("function", ENDLESS_SCORING)
def test_while_scoring(server, db, start, endless_on, each_device, function):
    for how in SIGNALS:
        caller, call = start(endless_on(each_device)[function], device=each_device)
        running = engine(server)
        wait_until(partial(has_progress, db, caller), "scoring has begun")
        interrupt(db, how, caller, call)
        assert_engine_comes_to_rest(server, db)
        SHORT.verify(db if caller.closed else caller)
        assert engine(server) == running


@pytest.mark.parametrize("function", ENDLESS_ROWS)
def test_while_returning_rows(server, db, connect, threads, each_device, function):
    for how in SIGNALS:
        caller = connect(each_device)
        call = threads.submit(scalar, caller, ENDLESS_ROWS[function])
        wait_until(lambda: temporary_files(server), "rows spill to disk")
        interrupt(db, how, caller, call)
        assert_engine_comes_to_rest(server, db)
        SHORT.verify(db if caller.closed else caller)


def test_every_function_while_the_engine_hangs(server, db, connect, threads):
    SHORT.verify(db)
    waits_for = "SELECT wait_event_type FROM pg_stat_activity WHERE pid = %s"
    survivors = []
    with frozen(engine(server)):
        for checked in CHECKED.values():
            for how in SIGNALS:
                caller = connect()
                call = threads.submit(caller.execute, checked.query)
                pid = caller.info.backend_pid
                wait_until(lambda pid=pid: scalar(db, waits_for, pid) == "Extension", "it waits")
                interrupt(db, how, caller, call)
                if not caller.closed:
                    survivors.append((caller, checked))
    for caller, checked in survivors:
        checked.verify(caller)
    assert_engine_comes_to_rest(server, db)


FINITE = {
    "matrix": "cardinality(jaro_winkler_matrix(labels[:4000], labels[:4000])) FROM entries",
    "join": "count(*) FROM entries, jaro_winkler_join(labels, '{label 1}'::text[], 0.99)",
    "best": "count(*) FROM entries, jaro_winkler_best('{label 1}'::text[], labels)",
    "clusters": "count(*) FROM words, jaro_winkler_clusters(a[:30000], a[:30000], 0.99)",
    "planned join": """count(*) FROM unnest((SELECT a[:9000] FROM words)) AS a, LATERAL (
                           SELECT FROM unnest((SELECT b[:9000] FROM words)) AS b
                           ORDER BY jaro_winkler(a, b) DESC, a < b LIMIT 2) AS m""",
    "dedup of integers": "cardinality(dedup(ids)) FROM entries",
    "dedup of text": "cardinality(dedup(labels)) FROM entries",
    "dedup of numeric": "cardinality(dedup_compact(decimals)) FROM entries",
    "dedup_bytes": "length(dedup_bytes(frame, 5)) FROM entries",
    "top k of floats": "count(*) FROM entries, group_top_k(scores, repeats, ids, 10)",
    "top k of numeric": "count(*) FROM entries, group_top_k(decimals, repeats, ids, 10)",
    "top k by text": "count(*) FROM entries, group_top_k(scores, labels, labels, 1)",
    "binom_array": "cardinality(binom_array(small, small)) FROM entries",
}


@pytest.mark.parametrize("call", FINITE.values(), ids=FINITE)
def test_statement_timeout_at_every_moment_of_a_call(server, connect, each_device, call):
    """Ever longer timeouts strike while decoding, sorting, computing and building the result."""
    db = connect(each_device)
    expected = scalar(db, f"SELECT {call}")
    running, descriptors = engine(server), sockets(backend(db))
    milliseconds = 1
    while True:
        try:
            with db.transaction():
                db.execute(f"SET LOCAL statement_timeout = {milliseconds}")
                assert scalar(db, f"SELECT {call}") == expected
            break
        except psycopg.errors.QueryCanceled:
            db.rollback()
            milliseconds *= 2
    assert milliseconds > 1
    assert_engine_comes_to_rest(server, db)
    assert engine(server) == running
    assert sockets(backend(db)) <= descriptors


def test_statement_timeout_stops_an_endless_call(server, db):
    SHORT.verify(db)
    db.execute("SET statement_timeout = '500ms'")
    with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
        db.execute(ENDLESS)
    db.execute("RESET statement_timeout")
    assert_engine_comes_to_rest(server, db)


def test_cancels_caught_in_one_transaction_leak_nothing(server, db, connect, threads):
    caller = connect()
    SHORT.verify(caller)
    caller.execute("BEGIN")
    process, running = backend(caller), settled_engine(server)
    footprints = []
    for _ in range(6):
        call = threads.submit(
            caller.execute,
            f"""DO $$ BEGIN PERFORM ({ENDLESS});
                EXCEPTION WHEN query_canceled THEN NULL; END $$""",
        )
        wait_until(lambda: any(row.progress for row in activity(db).values()), "scoring has begun")
        process.send_signal(signal.SIGINT)  # A client's cancel sends two, and one may escape.
        call.result()
        wait_until(lambda: not activity(db), "the engine has dropped the call")
        SHORT.verify(caller)
        footprints.append((process.memory_info().rss + running.memory_info().rss, sockets(process)))
    (early_memory, early_files), (late_memory, late_files) = footprints[1], footprints[-1]
    assert late_files == early_files
    assert late_memory - early_memory < 64 * MEGABYTE  # Each call's input alone is 32 MB.
