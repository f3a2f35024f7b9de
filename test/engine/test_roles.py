"""Ordinary roles can call every function, and change no limit."""

import psycopg
import pytest

from test.engine.calls import CHECKED
from test.engine.observe import engines, scalar

LIMITS = {"max_threads": "1", "max_memory": "77MB", "max_gpu_memory": "77MB"}


def test_ordinary_role_starts_the_engine_and_calls_every_function(server, connect):
    db = connect(user="alice")
    for call in CHECKED.values():
        call.verify(db)
    assert len(engines(server)) == 1
    assert scalar(db, "SELECT binom(20, 2)") == 190
    assert scalar(db, "SELECT top_k(i, i, 2) FROM generate_series(1, 5) AS i") == [5, 4]
    assert scalar(db, "SELECT device FROM pg_kernels_last_call()") == "cpu"
    assert scalar(db, "SELECT usable FROM pg_kernels_devices() WHERE device = 'cpu'")
    assert scalar(db, "SELECT count(*) FROM pg_kernels_activity") == 0

    executable = """
        SELECT bool_and(has_function_privilege(objid, 'EXECUTE')) FROM pg_depend, pg_extension AS e
        WHERE extname = 'pg_kernels' AND refobjid = e.oid AND classid = 'pg_proc'::regclass"""
    assert scalar(db, executable)


def test_ordinary_role_chooses_the_device_and_no_limit(connect):
    db = connect(user="alice")
    db.execute("SELECT dedup(ARRAY[1]); SET pg_kernels.device = auto")
    for name, value in LIMITS.items():
        for command in ("SET", "ALTER ROLE alice SET", "ALTER SYSTEM SET"):
            with pytest.raises(psycopg.Error) as caught:
                db.execute(f"{command} pg_kernels.{name} = '{value}'")
            assert caught.value.sqlstate in ("55P02", "42501")


def test_limits_set_before_the_library_loads_have_no_effect(server, connect):
    db = connect(user="alice")
    db.execute("SET pg_kernels.max_memory = '1MB'")
    CHECKED["group_top_k"].verify(db)
    assert len(engines(server)) == 1
    assert scalar(db, "SHOW pg_kernels.max_memory") == "0"
