"""The engine starts when a call first needs it, once, and ends with the cluster."""

import re
import subprocess
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from test.cluster import Cluster
from test.engine.calls import CHECKED, ENDLESS, LARGE, SHORT
from test.engine.observe import (
    PATIENCE_SECONDS,
    SOCKET_NAME,
    activity,
    backend,
    collect_warnings,
    cuda_libraries,
    engine,
    engines,
    failure,
    frozen,
    has_ended,
    has_shared_buffer,
    mappings,
    processes,
    scalar,
    wait_until,
)

SMALL_CALLS = {
    "SELECT jaro_winkler('elm', 'elm')": 1,
    "SELECT jaro_winkler_matrix('{a}', '{a,b}')": [[1, 0]],
    "SELECT right_id FROM jaro_winkler_join('{a}'::text[], '{b,a}'::text[])": 2,
    "SELECT right_id FROM jaro_winkler_best('{a}'::text[], '{b,a}'::text[])": 2,
    "SELECT min(cluster_size) FROM jaro_winkler_clusters(ARRAY[1, 2], '{a,a}', 0.9)": 2,
    "SELECT dedup(ARRAY[3, 3])": [3, 0],
    "SELECT object_id FROM group_top_k(ARRAY[1, 2], ARRAY[1, 1], ARRAY[8, 9], 1)": 9,
    "SELECT binom_array(ARRAY[20], 2)": [190],
}


def force_parallel_plans(db):
    old = db.info.server_version < 160000
    db.execute(f"SET {'force_parallel_mode' if old else 'debug_parallel_query'} = on")


def test_first_large_call_starts_it_with_no_preload(server, db):
    assert scalar(db, "SHOW shared_preload_libraries") == ""
    warnings = collect_warnings(db)
    assert activity(db) == {}
    assert engines(server) == []
    SHORT.verify(db)
    assert engine(server).parent().ppid() == server.postmaster_pid()
    assert warnings == []


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_small_calls_stay_in_the_backend(server, connect, device):
    db = connect(device)
    assert {query: scalar(db, query) for query in SMALL_CALLS} == SMALL_CALLS
    assert engines(server) == []
    SHORT.verify(db)
    db.execute(f"SET statement_timeout = '{PATIENCE_SECONDS}s'")
    with frozen(engine(server)):
        assert {query: scalar(db, query) for query in SMALL_CALLS} == SMALL_CALLS


def test_large_calls_of_every_function_go_to_the_engine(connect):
    for name, call in CHECKED.items():
        db = connect()
        call.verify(db)
        assert has_shared_buffer(backend(db)), name


def test_many_first_calls_start_exactly_one(server, connect, threads):
    clients = [connect() for _ in range(24)]
    warnings = [collect_warnings(client) for client in clients]
    together = threading.Barrier(len(clients))

    def first_call(client):
        together.wait()
        return scalar(client, "SELECT usable FROM pg_kernels_devices() WHERE device = 'cpu'")

    assert all(threads.map(first_call, clients))
    assert len(engines(server)) == 1
    supervisors = processes(server, lambda p: "pg_kernels supervisor" in " ".join(p.cmdline()))
    assert supervisors == [engine(server).parent()]
    assert not any(warnings)


def test_it_outlives_the_connection_that_started_it(server, db, connect):
    first = connect()
    SHORT.verify(first)
    started, starter = engine(server), backend(first)
    first.close()
    wait_until(lambda: has_ended(starter), "the backend has ended")
    SHORT.verify(db)
    assert engine(server) == started


def test_all_databases_share_it_and_can_be_dropped(server, db, connect):
    db.execute("CREATE DATABASE other")
    with connect(dbname="other") as other:
        assert scalar(other, LARGE) == [7]
    started = engine(server)
    db.execute("DROP DATABASE other")
    SHORT.verify(db)
    assert engine(server) == started


def test_hot_standby_and_base_backup():
    with Cluster() as primary, primary.connect() as db:
        assert scalar(db, LARGE) == [7]
        assert (primary.data_dir / SOCKET_NAME).is_socket()
        with Cluster(standby_of=primary) as standby, standby.connect() as reader:
            assert not (standby.data_dir / SOCKET_NAME).exists()
            assert "skipping special file" not in primary.log_text()
            warnings = collect_warnings(reader)
            assert scalar(reader, "SELECT pg_is_in_recovery()")
            assert scalar(reader, LARGE) == [7]
            assert engine(standby) != engine(primary)
            assert scalar(reader, "SELECT pg_promote()")
            assert scalar(reader, LARGE) == [7]
            assert warnings == []


@pytest.mark.parametrize(
    "call", ["dedup(repeats)", "jaro_winkler_matrix(labels[:1000], labels[:1000])"]
)
def test_parallel_worker_starts_and_uses_it(server, db, call):
    query = f"SELECT hash_array({call}) FROM entries"
    warnings = collect_warnings(db)
    force_parallel_plans(db)
    [explained] = scalar(db, f"EXPLAIN (ANALYZE, FORMAT JSON) {query}")
    assert explained["Plan"]["Workers Launched"] == 1
    assert len(engines(server)) == 1
    from_worker = scalar(db, query)
    assert not has_shared_buffer(backend(db))
    db.execute("SET max_parallel_workers_per_gather = 0")
    assert from_worker == scalar(db, query)
    assert warnings == []


def test_cancel_reaches_a_call_in_a_parallel_worker(db, connect, threads):
    leader = connect()
    force_parallel_plans(leader)
    call = threads.submit(scalar, leader, "SELECT jaro_winkler_matrix(a || b, b) FROM books")
    [worker] = wait_until(lambda: activity(db), "the call runs")
    leader_pid = scalar(db, "SELECT leader_pid FROM pg_stat_activity WHERE pid = %s", worker)
    assert leader_pid == leader.info.backend_pid
    leader.cancel()
    assert failure(call).sqlstate == "57014"
    wait_until(lambda: not activity(db), "the call has stopped")


def test_smart_shutdown_serves_open_sessions_then_ends_it(server, threads):
    with server.connect() as db:
        SHORT.verify(db)
        running = engine(server)
        stopping = threads.submit(server.stop, "smart")
        wait_until(lambda: server.run("pg_isready", check=False).returncode, "shutdown begins")
        SHORT.verify(db)
    stopping.result(PATIENCE_SECONDS)
    assert has_ended(running)
    assert not (server.data_dir / SOCKET_NAME).exists()


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_shutdown_during_a_call_ends_it(server, start, mode):
    _, call = start()
    running = engine(server)
    server.stop(mode)
    assert failure(call)
    wait_until(lambda: has_ended(running), "the engine has ended")
    server.start()
    with server.connect() as db:
        SHORT.verify(db)
        assert len(engines(server)) == 1


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_hung_engine_does_not_hold_up_shutdown(server, db, mode):
    SHORT.verify(db)
    hung = engine(server)
    with frozen(hung):
        server.stop(mode)
        wait_until(lambda: has_ended(hung), "the engine has ended")


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_engine_that_never_reads_its_sockets_is_killed_at_shutdown(mode):
    """Linux itself may end a stopped orphan, so this engine is deaf instead."""
    with Cluster(private_installation=True) as server, server.connect() as db:
        server.installation.engine.write_text("#!/bin/sh\nexec sleep 60\n")
        db.pgconn.send_query(LARGE.encode())
        [deaf] = wait_until(
            lambda: processes(server, lambda p: p.name() == "sleep"), "the engine has started"
        )
        server.stop(mode)
        db.close()
        assert has_ended(deaf)


def test_killed_postmaster_ends_it(server, start):
    _, call = start()
    running = engine(server)
    postmaster = psutil.Process(server.postmaster_pid())
    family = postmaster.children(recursive=True)
    postmaster.kill()
    assert failure(call)
    wait_until(lambda: has_ended(running), "the engine has ended")
    wait_until(lambda: all(map(has_ended, family)), "the server's processes have ended")
    server.stop()

    def restarts():
        # The kernel may let go of shared memory a moment after the last process has ended.
        with suppress(RuntimeError):
            server.start()
            return True

    wait_until(restarts, "the server starts again")
    with server.connect() as db:
        warnings = collect_warnings(db)
        SHORT.verify(db)
        assert len(engines(server)) == 1
        assert warnings == []


@pytest.mark.parametrize("victim", ["backend", "supervisor"])
def test_crash_recovery_ends_it_and_the_next_call_starts_another(victim):
    with Cluster() as server:
        with server.connect() as db:
            assert scalar(db, LARGE) == [7]
            old = engine(server)
            (backend(db) if victim == "backend" else old.parent()).kill()
            wait_until(lambda: has_ended(old), "the engine has ended")
        wait_until(lambda: server.log_text().count("ready to accept") == 2, "the server is back")
        with server.connect() as db:
            assert scalar(db, LARGE) == [7]
            assert engine(server) != old


def test_terminated_supervisor_is_replaced(server, db, start):
    _, call = start(ENDLESS)
    old = engine(server)
    supervisor = old.parent()
    supervisor.terminate()
    assert failure(call).sqlstate == "58000"
    assert "stopped with its supervisor" in str(failure(call))
    wait_until(lambda: has_ended(old) and has_ended(supervisor), "both have ended")
    SHORT.verify(db)
    assert engine(server) != old


def test_it_inherits_neither_shared_memory_nor_files(server, db):
    SHORT.verify(db)
    running = engine(server)
    assert not re.search("/SYSV|/PostgreSQL", mappings(running))
    assert not [file for file in running.open_files() if str(server.data_dir) in file.path]


def test_it_is_first_in_line_for_the_out_of_memory_killer_only_with_much_to_free(server, db, start):
    def score(process):
        return int(Path(f"/proc/{process.pid}/oom_score_adj").read_text())

    SHORT.verify(db)
    ordinary = score(backend(db))
    assert score(engine(server)) == ordinary
    caller, _ = start(ENDLESS)
    wait_until(lambda: score(engine(server)) == 1000, "it offers itself")
    caller.cancel()
    wait_until(lambda: score(engine(server)) == ordinary, "it is like the others again")


def test_backends_hold_no_cuda(server, connect, each_device):
    linked = subprocess.check_output(["ldd", server.installation.library], text=True)
    assert "libc.so" in linked
    assert not cuda_libraries(linked)
    db = connect(each_device)
    SHORT.verify(db)
    db.execute("SELECT * FROM pg_kernels_devices()")
    for process in (backend(db), engine(server).parent()):
        mapped = mappings(process)
        assert "pg_kernels.so" in mapped
        assert not cuda_libraries(mapped)
        assert "/dev/nvidia" not in mapped
