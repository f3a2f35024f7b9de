"""What an operator sees of the engine: its process, its socket, its memory and its calls."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
import psycopg
import pytest
from psycopg.rows import namedtuple_row

from test.cluster import Cluster

# Far more than any awaited event needs, and far less than an endless call would take.
PATIENCE_SECONDS = int(os.environ.get("ENGINE_PATIENCE", "20"))
SOCKET_NAME = "pg_stat_tmp/pg_kernels.sock"
MEGABYTE = 1 << 20

Connection = psycopg.Connection[Any]
T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str) -> T:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.01)
    return value


def scalar(db: Connection, query: str, *parameters: object) -> Any:
    [(value,)] = db.execute(query, parameters or None).fetchall()
    return value


def reload(server: Cluster, settings: Mapping[str, str]) -> None:
    """Edits postgresql.conf and waits until new connections see it; the engine may take longer."""
    server.configure(settings)
    with server.connect() as db:
        loaded = scalar(db, "SELECT pg_conf_load_time()")
        db.execute("SELECT pg_reload_conf()")
        wait_until(lambda: scalar(db, "SELECT pg_conf_load_time()") > loaded, "the reload")


def failure(call: Future[Any]) -> psycopg.Error:
    error = call.exception(PATIENCE_SECONDS)
    assert isinstance(error, psycopg.Error), f"the call gave {error or call.result()}"
    return error


def has_ended(process: psutil.Process) -> bool:
    """An orphan stays a zombie where process 1 reaps nothing, as in many containers."""
    try:
        return bool(process.status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True


def processes(server: Cluster, wanted: Callable[[psutil.Process], bool]) -> list[psutil.Process]:
    """The server's live processes that are `wanted`. Any of them may end while it is looked at."""
    found = []
    for process in psutil.Process(server.postmaster_pid()).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if wanted(process) and not has_ended(process):
                found.append(process)
    return found


def engines(server: Cluster) -> list[psutil.Process]:
    return processes(server, lambda process: process.name().startswith("pg_kernels_eng"))


def engine(server: Cluster) -> psutil.Process:
    [only] = engines(server)
    return only


def settled_engine(server: Cluster) -> psutil.Process:
    """The engine, once the GPU's driver has taken its memory and descriptors in the background."""
    running = engine(server)

    def has_looked_for_a_gpu() -> bool:
        return "engine: using" in server.log_text().partition(f"with PID {running.pid}\n")[2]

    wait_until(has_looked_for_a_gpu, "the engine has looked for a GPU")
    return running


def backend(db: Connection) -> psutil.Process:
    return psutil.Process(db.info.backend_pid)


@contextmanager
def frozen(process: psutil.Process) -> Iterator[None]:
    process.suspend()
    try:
        wait_until(lambda: process.status() == psutil.STATUS_STOPPED, "the process is stopped")
        yield
    finally:
        with suppress(psutil.NoSuchProcess):
            process.resume()


def busy_threads(process: psutil.Process) -> int:
    """The median number of runnable threads, which other load on the machine does not lower."""
    counts = []
    for _ in range(21):
        states = []
        for stat in Path(f"/proc/{process.pid}/task").glob("*/stat"):
            with suppress(FileNotFoundError, ProcessLookupError):
                states.append(stat.read_text().rpartition(")")[2].split()[0])
        counts.append(states.count("R"))
        time.sleep(0.005)
    return sorted(counts)[len(counts) // 2]


def shared_buffers(process: psutil.Process) -> dict[int, int]:
    """The bytes behind each memfd that the engine has open, by inode."""
    held = {}
    for descriptor in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if os.readlink(descriptor).startswith("/memfd:pg_kernels"):
                status = descriptor.stat()
                held[status.st_ino] = status.st_blocks * 512
    return held


def memory_growth(process: psutil.Process, call: Future[Any]) -> int:
    """The most by which the process's resident memory grows until the call ends."""
    before = peak = int(process.memory_info().rss)
    while not call.done():
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.002)
    return peak - before


def shared_memory(process: psutil.Process) -> int:
    """The bytes of the extension's buffers that are resident in the process."""
    return sum(m.rss for m in process.memory_maps() if m.path.startswith("/memfd:pg_kernels"))


def has_shared_buffer(process: psutil.Process) -> bool:
    return "/memfd:pg_kernels" in mappings(process)


def mappings(process: psutil.Process) -> str:
    return Path(f"/proc/{process.pid}/maps").read_text()


def build_id(server: Cluster) -> bytes:
    return subprocess.check_output([server.installation.engine, "--version"]).strip()


def cuda_libraries(listing: str) -> set[str]:
    return set(re.findall(r"lib(?:cuda|nvidia|nvrtc)[\w.-]*", listing))


def temporary_files(server: Cluster) -> list[Path]:
    return list(server.data_dir.glob("base/pgsql_tmp/*"))


def activity(db: Connection) -> dict[int, Any]:
    cursor: psycopg.Cursor[Any] = db.cursor(row_factory=namedtuple_row)
    return {row.pid: row for row in cursor.execute("SELECT * FROM pg_kernels_activity")}


def wait_for_state(observer: Connection, caller: Connection, state: str, call: Future[Any]) -> Any:
    """Returns the caller's row of pg_kernels_activity."""

    def row_in_state() -> Any:
        assert not call.done(), f"the call ended with {call.result()} before it was {state}"
        row = activity(observer).get(caller.info.backend_pid)
        return row if row and row.state == state else None

    return wait_until(row_in_state, f"the call is {state}")


def full_text(report: psycopg.errors.Diagnostic) -> str:
    parts = (report.message_primary, report.message_detail, report.message_hint)
    return "\n".join(part for part in parts if part)


def collect_warnings(db: Connection) -> list[str]:
    """A list that grows with each WARNING that the connection gets."""
    warnings = []

    def keep(notice: psycopg.errors.Diagnostic) -> None:
        if notice.severity_nonlocalized == "WARNING":
            warnings.append(full_text(notice))

    db.add_notice_handler(keep)
    return warnings


def memory_needed(db: Connection, query: str, setting: str) -> int:
    """Runs a query that is over the setting's budget; returns the bytes that its error asks for."""
    with pytest.raises(psycopg.errors.OutOfMemory) as caught:
        db.execute(query)
    report = full_text(caught.value.diag)
    assert f"pg_kernels.{setting}" in report
    amounts = re.findall(r"\d+ ?[kMG]B", report)
    assert amounts, report
    return max(int(scalar(db, "SELECT pg_size_bytes(%s)", amount)) for amount in amounts)
