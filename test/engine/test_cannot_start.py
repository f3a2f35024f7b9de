"""Without an engine, calls warn once and compute in the backend; without a GPU, `gpu` says why."""

import os
import time

import psycopg
import pytest

from test.cluster import Cluster
from test.engine.calls import CHECKED, ENDLESS_SCORING, LARGE, SHORT
from test.engine.observe import (
    backend,
    busy_threads,
    collect_warnings,
    engines,
    failure,
    full_text,
    scalar,
    wait_until,
)
from test.shims import compile_library


@pytest.fixture
def server(server):
    server.stop()
    server.configure({"max_worker_processes": 0})
    server.start()
    return server


@pytest.mark.parametrize("device", ["auto", "cpu"])
def test_no_worker_slot_gives_one_warning_and_right_answers(server, connect, device):
    db = connect(device)
    warnings = collect_warnings(db)
    for call in CHECKED.values():
        call.verify(db)
    [warning] = warnings
    assert "max_worker_processes" in warning
    assert engines(server) == []


def test_no_worker_slot_is_an_error_under_gpu(connect):
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as caught:
        SHORT.verify(connect("gpu"))
    assert "max_worker_processes" in full_text(caught.value.diag)


def test_status_functions_work_without_an_engine(db):
    rows = db.execute("SELECT device, usable, detail FROM pg_kernels_devices()").fetchall()
    devices = {device: (usable, detail) for device, usable, detail in rows}
    assert devices["cpu"][0]
    assert not devices["gpu"][0]
    assert "worker" in devices["gpu"][1]
    assert scalar(db, "SELECT count(*) FROM pg_kernels_activity") == 0


@pytest.mark.parametrize("function", ENDLESS_SCORING)
def test_call_in_the_backend_uses_one_core_and_can_be_cancelled(db, threads, function):
    process = backend(db)
    call = threads.submit(scalar, db, ENDLESS_SCORING[function])
    wait_until(lambda: process.cpu_times().user > 0.4, "the call is under way")
    assert busy_threads(process) == 1
    db.cancel()
    assert failure(call).sqlstate == "57014"
    SHORT.verify(db)


@pytest.mark.parametrize(
    ("content", "reason"),
    [(None, "No such file"), (b"not a program", "Exec format"), (b"#!/bin/sh\nexit 3\n", "code 3")],
    ids=["missing", "not a program", "exits at once"],
)
def test_broken_engine_file_gives_one_warning_until_it_is_mended(content, reason):
    with Cluster(private_installation=True) as server, server.connect() as db:
        program = server.installation.engine
        good = program.rename(program.with_suffix(".good"))
        if content:
            program.write_bytes(content)
            program.chmod(0o755)
        warnings = collect_warnings(db)
        assert [scalar(db, LARGE) for _ in range(3)] == [[7]] * 3
        [warning] = warnings
        assert reason in warning
        assert engines(server) == []

        good.replace(program)
        wait_until(lambda: scalar(db, LARGE) == [7] and engines(server), "an engine serves")
        assert len(warnings) == 1


def test_device_gpu_without_a_gpu_says_why():
    with Cluster(env={"CUDA_VISIBLE_DEVICES": ""}) as server, server.connect() as db:
        usable, detail = db.execute(
            "SELECT usable, detail FROM pg_kernels_devices() WHERE device = 'gpu'"
        ).fetchone()
        assert not usable
        assert any(cause in detail for cause in ("driver", "device", "without CUDA"))
        assert scalar(db, LARGE) == [7]
        db.execute("SET pg_kernels.device = gpu")
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as caught:
            db.execute("SELECT dedup(ARRAY[1, 1])")
        assert detail in full_text(caught.value.diag)
        assert scalar(db, "SELECT jaro_winkler('elm', 'elm')") == 1


def test_gpu_that_did_not_open_is_tried_again(has_gpu):
    with Cluster() as server:
        server.stop()
        driver = server.root / "libcuda.so.1"
        compile_library(
            """int cuInit(unsigned flags) { return 46; }
               int cuGetErrorString(int status, const char** text) { *text = "busy"; return 0; }""",
            driver,
        )
        server.env["LD_LIBRARY_PATH"] = f"{server.root}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        server.start()
        with server.connect() as db:
            gpu = "SELECT usable, detail FROM pg_kernels_devices() WHERE device = 'gpu'"
            usable, detail = db.execute(gpu).fetchone()
            assert not usable
            time.sleep(5.1)  # Then a call starts another attempt, which it does not wait for.
            db.execute("SET pg_kernels.device = auto")
            assert scalar(db, LARGE) == [7]
            reason = scalar(db, "SELECT reason FROM pg_kernels_last_call()")
            assert reason == f"no usable GPU: {detail}"
            if "without CUDA" in detail:
                pytest.skip(detail)
            assert "busy" in detail
            running = engines(server)
            driver.unlink()
            wait_until(lambda: "busy" not in db.execute(gpu).fetchone()[1], "it has tried again")
            usable, detail = db.execute(gpu).fetchone()
            assert usable == has_gpu, detail
            assert engines(server) == running
