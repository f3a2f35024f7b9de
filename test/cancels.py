"""Cancels each kind of large call at several moments, and reports the longest that it went on.

The first time is until the client has the error. The second is until the engine has dropped the
call too, which includes freeing its memory. Arguments are in memory beforehand, so that
PostgreSQL's own detoasting is not counted. Exits with 0 if every error came within the target.
"""

import argparse
import re
import select
import signal
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

from bench.model import DEVICES, Connection
from test.cluster import Cluster
from test.engine.calls import random_texts

TARGET_MS = 100
SETTINGS = {"autovacuum": "off", "plan_cache_mode": "force_generic_plan"}  # Plans copy no array.

# Arrays, by their type and their element i.
ARRAYS = {
    "ids": ("int", "i"),
    "groups": ("int", "hashint4(i) % 500"),
    "gaps": ("int", "nullif(i % 7, 0) * i"),
    "small": ("bigint", "i % 60"),
    "big": ("bigint", "hashint8extended(i, 0)"),
    "floats": ("float8", "hashint4(i)"),
    "decimals": ("numeric", "hashint4(i)"),
    "words": ("text", "left(md5(i::text), 12)"),
    "cyrillic": ("text", "'Ж' || left(md5(i::text), 9)"),
    "same": ("text", "'N/A'"),
}
# Tables of two arrays of long texts, by their number and length.
LONG_TEXTS = {"essays": (300_000, 200), "tomes": (300, 65_000)}
VARIABLES = {
    **{name: (f"{kind}[]", f"a || '{{}}' FROM {name}") for name, (kind, _) in ARRAYS.items()},
    **{f"{t}_{a}": ("text[]", f"{a} || '{{}}' FROM {t}") for t in LONG_TEXTS for a in "ab"},
    "few": ("text[]", "a[:10000] FROM words"),
    "bytes": ("bytea", "array_send(a) FROM big"),
}

ROW = "ROW(left(w, 5), right(w, 4), hashtext(w) % 999, i % 50021)"
ROWS = "unnest(words[:300000]) WITH ORDINALITY AS t (w, i)"
CALLS = [
    "dedup(big)",
    "dedup(gaps)",
    "dedup(decimals)",
    "dedup_compact(floats)",
    "dedup_compact(words)",
    "dedup_bytes(bytes, 4)",
    "group_top_k(floats, groups, ids, 10)",
    "group_top_k(decimals, groups, words, 10)",
    "group_top_k(floats, words, decimals, 1)",
    "group_top_k(floats, same, ids, 5000000)",
    "binom_array(small, small)",
    "binom(430000, 215000)",
    "jaro_winkler_matrix(few, few)",
    "jaro_winkler_matrix('{abc}', cyrillic)",
    "jaro_winkler_matrix(tomes_a, tomes_b)",
    "jaro_winkler_join(words, words, 0.95)",
    "jaro_winkler_join(same, same)",
    "jaro_winkler_join(few, words, 0)",
    "jaro_winkler_join(tomes_a, tomes_b, 0.1)",
    "jaro_winkler_best('{abc}'::text[], cyrillic)",
    "jaro_winkler_best(decimals, words, words, cyrillic, 3)",
    "jaro_winkler_best(same, same)",
    "jaro_winkler_best(few, words, 1000000)",
    "jaro_winkler_best(words, words, 1, 0.9, cyrillic, cyrillic)",
    "jaro_winkler_best(essays_a, essays_b)",
    "jaro_winkler_best(tomes_a, tomes_b)",
    "jaro_winkler_clusters(ids, words, 0.97)",
    "jaro_winkler_clusters(words, same, 0.9)",
    "jaro_winkler_clusters(few, few, 0.3)",
    "jaro_winkler_clusters(essays_a, essays_a, 0.85)",
    f"(SELECT max(e) FROM (SELECT entity_id(i, {ROW}) OVER () AS e FROM {ROWS}) AS found)",
    f"(SELECT learn_linkage({ROW}) FROM {ROWS})",
]


def load_inputs(db: Connection, entries: int) -> None:
    for name, (kind, element) in ARRAYS.items():
        db.execute(
            f"""CREATE UNLOGGED TABLE {name} (a {kind}[]);
                ALTER TABLE {name} ALTER a SET STORAGE EXTERNAL;
                INSERT INTO {name} SELECT array_agg(({element})::{kind})
                FROM (SELECT generate_series(1, {entries})) AS numbers (i)"""
        )
    for table, (count, length) in LONG_TEXTS.items():
        random_texts(db, table, count, length)


def block(call: str) -> str:
    """Says when the call begins and ends, and then waits to be cancelled."""
    used = set(re.findall(r"\w+", call)) & set(VARIABLES)
    variables = "".join(f"{v} {VARIABLES[v][0]} := (SELECT {VARIABLES[v][1]});" for v in used)
    return f"""DO $$ DECLARE {variables} BEGIN
               RAISE NOTICE 'begun';
               PERFORM bool_or(empty) FROM (SELECT {call} IS NULL) AS results (empty);
               RAISE NOTICE 'ended';
               PERFORM pg_sleep(60);
               END $$"""


class Timing(NamedTuple):
    ran_seconds: float
    error_ms: float
    freed_ms: float


class Caller:
    def __init__(self, cluster: Cluster) -> None:
        self.db, self.watcher = cluster.connect(), cluster.connect()
        self.notices: list[str | None] = []
        self.db.add_notice_handler(lambda notice: self.notices.append(notice.message_primary))

    def read_until(self, condition: Callable[[], bool]) -> None:
        """Returns early if the server answers, which it does only with an error."""
        while self.db.pgconn.is_busy() and not condition():
            select.select([self.db.pgconn.socket], [], [], 0.001)
            self.db.pgconn.consume_input()

    def cancel(self, call: str, after: float) -> Timing:
        """Cancels the call after so many seconds, or as soon as it has ended."""
        self.notices.clear()
        self.db.pgconn.send_query(block(call).encode())
        self.read_until(lambda: "begun" in self.notices)
        start = time.perf_counter()
        self.read_until(lambda: "ended" in self.notices or time.perf_counter() > start + after)
        sent = time.perf_counter()
        self.watcher.execute("SELECT pg_cancel_backend(%s)", [self.db.info.backend_pid])
        self.read_until(lambda: False)
        failed = time.perf_counter()
        while self.watcher.execute("SELECT FROM pg_kernels_activity").rowcount:
            time.sleep(0.001)
        freed = time.perf_counter()
        for result in iter(self.db.pgconn.get_result, None):
            if b"canceling statement" not in result.error_message:
                raise RuntimeError(f"{call}: {result.error_message.decode()}")
        return Timing(sent - start, 1000 * (failed - sent), 1000 * (freed - sent))

    def throughout(self, call: str, moments: int, seconds: float) -> list[Timing]:
        """At moments that are spread evenly through the call, or through its first seconds."""
        last = self.cancel(call, seconds)
        step = last.ran_seconds / moments
        return [last, *(self.cancel(call, (moment + 0.5) * step) for moment in range(moments))]


def main() -> int:
    parser = argparse.ArgumentParser("python -m test.cancels", description=__doc__)
    parser.add_argument("--devices", nargs="+", choices=DEVICES, default=["auto"])
    parser.add_argument("--entries", type=int, default=5_000_000, help="in each array")
    parser.add_argument("--moments", type=int, default=5, help="for each call, and one at its end")
    parser.add_argument("--seconds", type=float, default=1.5, help="the latest moment")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.
    worst = 0.0
    with Cluster(SETTINGS) as cluster:
        caller = Caller(cluster)
        load_inputs(caller.db, options.entries)
        caller.db.execute("SELECT pg_kernels_devices()")  # Starts the engine.
        for device in options.devices:
            caller.db.execute("SELECT set_config('pg_kernels.device', %s, false)", [device])
            for call in CALLS:
                timings = caller.throughout(call, options.moments, options.seconds)
                _, error, freed = map(max, zip(*timings, strict=True))
                print(
                    f"{device:4} error {error:3.0f} ms, freed {freed:3.0f} ms: {call}", flush=True
                )
                worst = max(worst, error)
    print(f"{'passed' if worst <= TARGET_MS else 'FAILED'}: at worst {worst:.0f} ms")
    return 0 if worst <= TARGET_MS else 1


if __name__ == "__main__":
    sys.exit(main())
