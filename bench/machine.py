"""Looks at the machine: what it is, and what the server's processes use of it."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

import psutil

from bench.model import Connection
from test.cluster import Cluster

MB = 1e6
PEER_PACKAGES = re.compile(r"rapidfuzz|splink|duckdb|numpy|cupy.*|fast.er.link", re.IGNORECASE)


def cores() -> int:
    return len(os.sched_getaffinity(0))


@contextmanager
def limited_to(count: int | None) -> Iterator[None]:
    """Keeps this thread, and the threads and processes that it starts, to so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:count])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def gpu_name(db: Connection) -> str | None:
    row = db.execute("SELECT name FROM pg_kernels_devices() WHERE device = 'gpu' AND usable")
    return next((name for (name,) in row), None)


def describe(db: Connection) -> dict[str, str]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = {
        f"{package.name} {package.version}"
        for package in metadata.distributions()
        if PEER_PACKAGES.fullmatch(package.name)
    }
    return {
        "CPU": f"{processor[1] if processor else os.uname().machine}, {cores()} cores",
        "GPU": gpu_name(db) or "none",
        "Memory": f"{psutil.virtual_memory().total / 2**30:.0f} GiB",
        "PostgreSQL": db.info.parameter_status("server_version") or "",
        "Peers": ", ".join(sorted(packages, key=str.lower)),
    }


def engine(cluster: Cluster) -> psutil.Process | None:
    for process in psutil.Process(cluster.postmaster_pid()).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.name() == "pg_kernels_engine" and process.status() != psutil.STATUS_ZOMBIE:
                return process
    return None


def private_mb(process: psutil.Process) -> float:
    memory = process.memory_info()
    return float(memory.rss - memory.shared) / MB


def resident_mb(process: psutil.Process) -> float:
    return float(process.memory_info().rss) / MB


@contextmanager
def memory_samples(cluster: Cluster, db: Connection) -> Iterator[list[float]]:
    """Samples the backend's private memory plus all of the engine's, every 10 ms.

    That counts the buffer which the two share once, and leaves out shared_buffers.
    """
    db.execute("SELECT pg_kernels_devices()")  # Starts the engine.
    backend, running = psutil.Process(db.info.backend_pid), engine(cluster)
    samples: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not samples or not done.wait(0.01):
            samples.append(private_mb(backend) + (resident_mb(running) if running else 0))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()
