"""A dead engine or a full disk costs the running calls a clean error, and nothing more.

The `server` fixture fails any test during which the cluster restarts.
"""

import signal
import subprocess

import psutil
import psycopg
import pytest

from test.engine.calls import CHECKED, ENDLESS_ROWS, SHORT
from test.engine.observe import (
    MEGABYTE,
    activity,
    backend,
    collect_warnings,
    engine,
    engines,
    failure,
    full_text,
    has_ended,
    scalar,
    settled_engine,
    shared_memory,
    temporary_files,
    wait_until,
)


@pytest.mark.parametrize("fatal", [signal.SIGKILL, signal.SIGSEGV, signal.SIGTERM], ids=str)
def test_killed_engine_fails_running_calls_with_the_cause(server, db, start, fatal):
    db.execute("BEGIN; CREATE TEMP TABLE kept AS SELECT 42")
    SHORT.verify(db)
    calls = [start(), start(ENDLESS_ROWS["jaro_winkler_join"], "returning")]
    old, logged = engine(server), len(server.log_text())
    old.send_signal(fatal)

    for caller, call in calls:
        error = failure(call)
        assert error.sqlstate == "58000"
        assert f"signal {fatal.value}" in full_text(error.diag)
        SHORT.verify(caller)
    assert engine(server) != old
    assert any(
        "LOG:" in line and "engine" in line and f"signal {fatal.value}" in line
        for line in server.log_text()[logged:].splitlines()
    )
    SHORT.verify(db)
    assert scalar(db, "TABLE kept") == 42


def test_killed_engine_leaves_no_partial_result(server, db, connect, threads, each_device):
    rows = ENDLESS_ROWS["jaro_winkler_join"].replace("count(*)", "left_id, right_id")
    caller, received = connect(each_device), []
    call = threads.submit(lambda: received.extend(caller.cursor().stream(rows)))
    wait_until(lambda: temporary_files(server), "many rows have reached the backend")
    engine(server).kill()
    assert failure(call).sqlstate == "58000"
    assert received == []
    assert temporary_files(server) == []


def test_engine_killed_at_rest_costs_no_call(server, connect, each_device):
    db = connect(each_device)
    warnings = collect_warnings(db)
    for _ in range(5):
        SHORT.verify(db)
        old = engine(server)
        old.kill()
        wait_until(lambda old=old: not old.is_running(), "the engine is reaped")
        assert activity(db) == {}
        assert engines(server) == [], "reading the activity has started one"
    assert warnings == []


def test_killed_engine_leaves_no_memory_with_idle_connections(server, db, connect):
    idle = connect()
    idle.execute("SELECT cardinality(dedup(ids || ids)) FROM entries")
    assert shared_memory(backend(idle)) > MEGABYTE
    engine(server).kill()
    SHORT.verify(db)
    wait_until(lambda: shared_memory(backend(idle)) == 0, "the buffer's pages are freed")


def test_engine_logs_to_the_servers_log_files(server):
    server.stop()
    server.configure({"logging_collector": "on", "log_filename": "collected.log"})
    server.start()
    with server.connect() as db:
        SHORT.verify(db)
    pid, log = engine(server).pid, server.data_dir / "log" / "collected.log"
    wait_until(
        lambda: any("engine" in line and str(pid) in line for line in log.read_text().splitlines()),
        "the engine's start is logged",
    )


@pytest.mark.parametrize("headroom", [0, 16 * MEGABYTE, 80 * MEGABYTE])
def test_engine_out_of_memory_is_a_clean_error(server, db, headroom):
    SHORT.verify(db)
    starved = settled_engine(server)
    # Root may lack the capability to set the limits of another user's process.
    owner = starved.uids().real
    subprocess.run(
        ["prlimit", f"--pid={starved.pid}", f"--as={starved.memory_info().vms + headroom}:"],
        user=owner,
        group=starved.gids().real,
        check=True,
    )
    with pytest.raises(psycopg.Error) as caught:
        db.execute("SELECT dedup(ids || ids || ids || ids || ids || ids) FROM entries")
    assert caught.value.sqlstate == "53200"
    assert "memory" in full_text(caught.value.diag)

    if not has_ended(starved):
        starved.kill()
        psutil.wait_procs([starved])
    SHORT.verify(db)


def assert_fails_and_recovers(server, db, query, expected):
    SHORT.verify(db)
    running = engine(server)
    with pytest.raises(expected):
        db.execute(query)
    wait_until(lambda: not activity(db), "the engine has dropped the call")
    CHECKED["jaro_winkler_join"].verify(db)
    assert engine(server) == running


@pytest.mark.parametrize("function", ENDLESS_ROWS)
def test_temp_file_limit_is_an_ordinary_error(server, db, function):
    db.execute("SET temp_file_limit = '1MB'")
    limit_exceeded = psycopg.errors.ConfigurationLimitExceeded
    assert_fails_and_recovers(server, db, ENDLESS_ROWS[function], limit_exceeded)
    assert temporary_files(server) == []


@pytest.fixture
def tiny_tablespace(server, db):
    disk, owner = server.root / "tiny_disk", server.data_dir.stat().st_uid
    disk.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size=2m,mode=700,uid={owner}", "tmpfs", disk]
    if (mounting := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"cannot mount a small disk: {mounting.stderr.strip()}")
    try:
        db.execute(psycopg.sql.SQL("CREATE TABLESPACE tiny LOCATION {}").format(str(disk)))
        yield "tiny"
        db.execute("DROP TABLESPACE tiny")
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_full_disk_is_an_ordinary_error(server, db, tiny_tablespace):
    db.execute(f"SET temp_tablespaces = {tiny_tablespace}")
    for query in ENDLESS_ROWS.values():
        assert_fails_and_recovers(server, db, query, psycopg.errors.DiskFull)
