"""Many connections make mixed calls and hold cursors open, amid cancels, timeouts, and kills of the
engine and of the server. The engine has so little memory that it evicts searches all the time.

Exits with 0 if every call gave the right answer or a clean error, the server restarted only when it
was killed, the indexes are sound, and their size, memory and file descriptors stayed flat.
"""

import argparse
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import psutil
import psycopg

from bench import machine
from bench.model import DEVICES, Connection
from test.cluster import Cluster
from test.engine.observe import wait_until
from test.soak.calls import Call, make_tables_logged, prepare
from test.soak.cursors import Cursors
from test.soak.lookups import Lookups

# Whether each round kills the engine. A kill would hide a leak in it, so the last two do not.
ROUNDS = (True, True, False, False)
KILLS_PER_ROUND = 5
CRASHES, SECONDS_TO_A_CRASH = 2, 3
VACUUM_EVERY_SECONDS = 1
CANCEL_EVERY_SECONDS = 0.05
SHARE_WITH_TIMEOUT, LONGEST_TIMEOUT_MS = 0.2, 300
SHARE_OF_CURSORS, SHARE_OF_LOOKUPS = 0.05, 0.2
REST_SECONDS = 4.5  # Idle buffers are given back after 3.
# Allocators keep some of what is freed; a leak in each call soon passes this.
GROWTH_ALLOWED, GROWTH_BESIDES = 1.25, 64

RIGHT, CANCELLED, ENGINE_DIED, SERVER_DIED = "right", "cancelled", "engine died", "server died"
TIMED_OUT = "timed out"
CLEAN_ERRORS = {"57014": CANCELLED, "58000": ENGINE_DIED}

Work = Call | Cursors | Lookups


@dataclass(frozen=True)
class Usage:
    backends_mb: int
    backends_fds: int
    supervisor_fds: int
    engine_pid: int
    engine_mb: int
    engine_fds: int
    gpu_mb: int
    index_kb: int


def outcome(db: Connection, call: Work, seed: float = 0, timeout_ms: int = 0) -> str:
    try:
        db.execute(f"SET statement_timeout = {timeout_ms}")
        is_right = call.is_right(db, random.Random(seed))
        return RIGHT if is_right else f"wrong answer from {call.name}"
    except psycopg.Error as error:
        # A cancel may hit the rollback too.
        while not db.closed and db.info.transaction_status != psycopg.pq.TransactionStatus.IDLE:
            with suppress(psycopg.Error):
                db.execute("ROLLBACK")
        if db.closed:
            return SERVER_DIED
        if "statement timeout" in str(error):
            return TIMED_OUT
        return CLEAN_ERRORS.get(error.sqlstate or "", f"{call.name}: {error.sqlstate} {error}")


def gpu_used_mb() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return sum(map(int, subprocess.check_output(query, text=True).split()))


class Soak:
    def __init__(self, cluster: Cluster, device: str) -> None:
        self.cluster, self.device = cluster, device
        self.calls = prepare(cluster)
        self.work: list[Work] = [Cursors(cluster), Lookups(cluster), *self.calls]
        each = (1 - SHARE_OF_CURSORS - SHARE_OF_LOOKUPS) / len(self.calls)
        self.shares = [SHARE_OF_CURSORS, SHARE_OF_LOOKUPS] + [each] * len(self.calls)
        make_tables_logged(cluster)
        self.admin = cluster.connect()
        self.has_gpu = bool(machine.gpu_name(self.admin))
        self.clients: list[Connection] = []
        self.random = random.Random(1)
        self.faults: list[str] = []

    def connect(self, count: int) -> None:
        while len(self.clients) < count:
            self.clients.append(self.cluster.connect(options=f"-c pg_kernels.device={self.device}"))

    def expect(self, outcomes: Counter[str], *allowed: str) -> None:
        self.faults += [f"{n} x {what}" for what, n in outcomes.items() if what not in allowed]

    def keep_calling(self, db: Connection, seed: float, end: float) -> Counter[str]:
        choices, outcomes = random.Random(seed), Counter[str]()
        while time.monotonic() < end and not db.closed:
            (call,) = choices.choices(self.work, self.shares)
            has_timeout = choices.random() < SHARE_WITH_TIMEOUT
            timeout_ms = choices.randint(1, LONGEST_TIMEOUT_MS) * has_timeout
            outcomes[outcome(db, call, choices.random(), timeout_ms)] += 1
        # A short timeout could stop the very statement that lifts it.
        while not db.closed:
            with suppress(psycopg.Error):
                db.execute("RESET statement_timeout")
                break
        return outcomes

    def keep_vacuuming(self, end: float) -> None:
        with suppress(psycopg.OperationalError), self.cluster.connect() as db:
            while time.monotonic() < end:
                db.execute("VACUUM indexed.people")
                time.sleep(VACUUM_EVERY_SECONDS)

    def disturb(self, end: float, kills: int) -> None:
        start = time.monotonic()
        kill_times = sorted(self.random.uniform(start, end) for _ in range(kills))
        pids = [db.info.backend_pid for db in self.clients]
        while time.monotonic() < end:
            time.sleep(self.random.expovariate(1 / CANCEL_EVERY_SECONDS))
            self.admin.execute("SELECT pg_cancel_backend(%s)", [self.random.choice(pids)])
            due = kill_times and time.monotonic() > kill_times[0]
            if due and (engine := machine.engine(self.cluster)):
                kill_times.pop(0)
                with suppress(psutil.NoSuchProcess):
                    engine.kill()

    def round(self, seconds: float, with_kills: bool, with_crash: bool = False) -> Counter[str]:
        end = time.monotonic() + seconds
        # Before a crash, the calls go on until it ends them.
        last_call = end + 60 * with_crash
        with ThreadPoolExecutor(len(self.clients) + 1) as pool:
            vacuuming = pool.submit(self.keep_vacuuming, last_call)
            running = [
                pool.submit(self.keep_calling, db, self.random.random(), last_call)
                for db in self.clients
            ]
            self.disturb(end, KILLS_PER_ROUND * with_kills)
            if with_crash:
                psutil.Process(self.clients[0].info.backend_pid).kill()
        vacuuming.result()
        outcomes = sum((client.result() for client in running), Counter[str]())
        allowed = [ENGINE_DIED] * (with_kills or with_crash) + [SERVER_DIED] * with_crash
        self.expect(outcomes, RIGHT, CANCELLED, TIMED_OUT, *allowed)
        print(*(f"{count} {what}" for what, count in outcomes.most_common()), sep=", ")
        return outcomes

    def crash(self) -> Counter[str]:
        """PostgreSQL ends all connections when one backend is killed, and recovers from its WAL."""
        outcomes = self.round(SECONDS_TO_A_CRASH, with_kills=False, with_crash=True)
        wait_until(lambda: self.cluster.run("pg_isready", check=False).returncode == 0, "recovery")
        count, self.clients, self.admin = len(self.clients), [], self.cluster.connect()
        self.connect(count)
        return outcomes

    def usage_at_rest(self) -> Usage:
        """Every connection first calls the engine, so that each reading finds them all attached."""
        time.sleep(0.2)  # The last kill or cancel may still be on its way.
        (large,) = (call for call in self.calls if call.name == "best_5000")
        with ThreadPoolExecutor(len(self.clients)) as pool:
            self.expect(Counter(pool.map(lambda db: outcome(db, large), self.clients)), RIGHT)
        time.sleep(REST_SECONDS)
        backends = [psutil.Process(db.info.backend_pid) for db in self.clients]
        engine = machine.engine(self.cluster)
        assert engine, "no engine is running"
        usage = Usage(
            backends_mb=round(sum(map(machine.private_mb, backends))),
            backends_fds=sum(map(other_than_files, backends)),
            supervisor_fds=engine.parent().num_fds(),
            engine_pid=engine.pid,
            engine_mb=round(machine.resident_mb(engine)),
            engine_fds=engine.num_fds(),
            gpu_mb=gpu_used_mb() if self.has_gpu else 0,
            index_kb=Lookups.index_kb(self.admin),
        )
        print(f"{len(backends)} at rest: {usage}", flush=True)
        return usage

    def expect_flat(self, before: Usage, after: Usage, *figures: str) -> None:
        for figure in figures:
            old, new = getattr(before, figure), getattr(after, figure)
            if new > (old if figure.endswith("fds") else old * GROWTH_ALLOWED + GROWTH_BESIDES):
                self.faults.append(f"{figure} grew from {old} to {new}")

    def expect_a_resident(self) -> None:
        """While there is room for one: later it gives way to the calls, again and again."""
        (stored,) = (call for call in self.calls if call.name.startswith("resident"))
        self.expect(Counter(outcome(self.clients[0], stored) for _ in range(3)), RIGHT)
        if not self.admin.execute("SELECT FROM pg_kernels_resident WHERE hits > 0").rowcount:
            self.faults.append("no array was resident")

    def run(self, connections: int, seconds: float) -> None:
        self.connect(1)
        self.expect(Counter(outcome(self.clients[0], call) for call in self.work), RIGHT)
        self.expect_a_resident()
        alone = self.usage_at_rest()
        self.connect(connections)
        outcomes, usages = Counter[str](), []
        for _ in range(CRASHES):
            outcomes += self.crash()
        for with_kills in ROUNDS:
            outcomes += self.round(seconds / len(ROUNDS), with_kills)
            usages.append(self.usage_at_rest())
        first, *_, before_last, last = usages
        self.expect_flat(first, last, "backends_fds", "supervisor_fds", "engine_fds")
        self.expect_flat(before_last, last, "backends_mb", "engine_mb", "index_kb")
        self.expect_flat(alone, last, "gpu_mb")
        if last.engine_pid != before_last.engine_pid:
            self.faults.append("the engine ended without being killed")
        if self.cluster.log_text().count("reinitializing") != CRASHES:
            self.faults.append("the server restarted without being killed")
        self.faults += [
            f"no call ended as '{o}'"
            for o in (RIGHT, TIMED_OUT, *CLEAN_ERRORS.values())
            if not outcomes[o]
        ]


def other_than_files(backend: psutil.Process) -> int:
    """PostgreSQL keeps each table that a backend has read open, and its WAL, which is no leak."""
    own = re.compile(r"/(base/\d+|global|pg_wal)/")
    return int(backend.num_fds() - sum(bool(own.search(f.path)) for f in backend.open_files()))


def main() -> int:
    parser = argparse.ArgumentParser("python -m test.soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=120, help="of calls, besides the rests")
    parser.add_argument("--connections", type=int, default=100)
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--max-memory", default="96MB", help="the engine's; 0 is its default")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.
    settings = {
        "max_connections": options.connections + 10,
        "autovacuum": "off",
        "pg_kernels.max_memory": options.max_memory,
    }
    with Cluster(settings) as cluster:
        soak = Soak(cluster, options.device)
        try:
            soak.run(options.connections, options.seconds)
        except psycopg.OperationalError as error:
            soak.faults.append(f"the soak could not go on: {error}")
        soak.faults += re.findall(r"LOG: +(.* terminated by signal (?!9:).*)", cluster.log_text())
    print(*(f"FAILED: {fault}" for fault in soak.faults) if soak.faults else ["passed"], sep="\n")
    return 1 if soak.faults else 0


if __name__ == "__main__":
    sys.exit(main())
