"""Times calls on stored arrays that the engine keeps resident, beside the same calls without that.

Times are those of whole statements as a client sees them, planning included, with the rows summed
in the server. The arrays have PostgreSQL's default storage. Exits with 0 if all answers agree.
"""

import argparse
import signal
import statistics
import sys
import time
from collections.abc import Iterator
from typing import NamedTuple

from bench import datasets, machine, texts
from bench.load import load
from bench.model import DEVICES, Connection, Dataset
from test.cluster import Cluster

SETTINGS = {
    "shared_buffers": "2GB",
    "maintenance_work_mem": "1GB",
    "autovacuum": "off",
    "search_path": "data, public",
}
LEAST_RUNS = 5


class Question(NamedTuple):
    title: str
    sql: str
    b_tree: str = ""  # The same rows from a ready index.


class Subject(NamedTuple):
    data: Dataset
    setup: str
    questions: list[Question]


def top_ten(title: str, groups: str) -> Question:
    total = "SELECT count(*), sum(object_id)"
    return Question(
        title,
        f"{total} FROM stored, group_top_k(scores, group_ids, ids, 10, {groups}, false)",
        f"""{total} FROM unnest({groups}) AS g,
            LATERAL (SELECT id AS object_id FROM entries WHERE group_id = g
                     ORDER BY score DESC LIMIT 10) AS best""",
    )


def best_match(title: str, table: str) -> Question:
    return Question(
        title,
        f"""SELECT count(*), sum(right_id)
            FROM {table} AS new, stored,
                 jaro_winkler_best(new.ids, new.texts, stored.ids, stored.texts, 1, 0.9)""",
    )


SUBJECTS = {
    "top_k": Subject(
        Dataset(datasets.entries(lambda _: 1000), 5_000_000),
        """CREATE TABLE stored AS
           SELECT array_agg(score) AS scores, array_agg(group_id) AS group_ids, array_agg(id) AS ids
           FROM entries;
           CREATE INDEX ON entries (group_id, score DESC) INCLUDE (id)""",
        [
            top_ten(
                "Top 10 of 1,000 groups in 5M entries", "ARRAY(SELECT generate_series(1, 1000))"
            ),
            top_ten("Top 10 of one group", "ARRAY[7]"),
        ],
    ),
    "names": Subject(
        Dataset(datasets.linked(text=texts.names), 1_000_000),
        """CREATE TABLE stored AS SELECT array_agg(id) AS ids, array_agg(text) AS texts FROM r;
           CREATE TABLE many AS
           SELECT array_agg(id) AS ids, array_agg(text) AS texts FROM l WHERE id <= 2000;
           CREATE TABLE one AS SELECT ids[:1], texts[:1] FROM many""",
        [
            best_match("Best match at 0.9, 2,000 names against 1M", "many"),
            best_match("Best match at 0.9, one name against 1M", "one"),
        ],
    ),
}


def run(db: Connection, sql: str) -> tuple[float, tuple[bytes | None, ...]]:
    """Milliseconds, and the one row. Through libpq alone, since psycopg takes as long as we do."""
    statement = sql.encode()
    start = time.perf_counter()
    result = db.pgconn.exec_(statement)
    milliseconds = 1000 * (time.perf_counter() - start)
    if result.ntuples != 1:
        raise RuntimeError(result.get_error_message())
    return milliseconds, tuple(result.get_value(0, i) for i in range(result.nfields))


class Timing(NamedTuple):
    first: float
    second: float
    median: float
    answers: set[tuple[bytes | None, ...]]


def repeat(db: Connection, sql: str, seconds: float) -> Timing:
    runs = [run(db, sql), run(db, sql)]
    deadline = time.monotonic() + seconds
    while len(runs) < 2 + LEAST_RUNS or time.monotonic() < deadline:
        runs.append(run(db, sql))
    times, answers = zip(*runs, strict=True)
    return Timing(times[0], times[1], statistics.median(times[2:]), set(answers))


def contenders(
    db: Connection, question: Question, options: argparse.Namespace
) -> Iterator[tuple[str, Timing]]:
    for device in options.devices:
        for resident in ("off", "on"):
            db.execute(f"SET pg_kernels.device = {device}")
            db.execute(f"SET pg_kernels.keep_resident = {resident}")
            timing = repeat(db, question.sql, options.seconds)
            [(used, own)] = db.execute("SELECT device, total_ms FROM pg_kernels_last_call()")
            yield f"{device}, resident {resident} (on {used}, own {own:.2f} ms)", timing
    if question.b_tree:
        yield "ready B-tree", repeat(db, question.b_tree, options.seconds)


def main() -> int:
    parser = argparse.ArgumentParser("python -m bench.resident", description=__doc__)
    add = parser.add_argument
    add("--only", nargs="+", default=SUBJECTS, choices=SUBJECTS)
    add("--devices", nargs="+", default=["auto", "cpu"], choices=DEVICES)
    add("--scale", type=float, default=1, metavar="FRACTION", help="of each input's size")
    add("--seconds", type=float, default=1, help="repeat each statement for so long (1)")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.

    all_agree = True
    with Cluster(SETTINGS) as cluster, cluster.connect() as db:
        print(*machine.describe(db).values(), sep="; ")
        print(f"SELECT 1: {repeat(db, 'SELECT 1', options.seconds).median:.3f} ms")
        for subject in (SUBJECTS[name] for name in options.only):
            load(cluster, subject.data.generate(options.scale))
            db.execute(subject.setup)
            db.execute("VACUUM ANALYZE")
            for question in subject.questions:
                print(f"\n{question.title:50} {'first':>9} {'second':>9} {'later, ms':>9}")
                answers = set()
                for name, timing in contenders(db, question, options):
                    answers |= timing.answers
                    times = f"{timing.first:9.2f} {timing.second:9.2f} {timing.median:9.3f}"
                    print(f"  {name:48} {times}", flush=True)
                if len(answers) > 1:
                    all_agree = False
                    print(f"  THE ANSWERS DIFFER: {answers}")
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
