"""Runs queries with pg_kernels and without, and lists the worst ratios of time, memory and disk.

Without means `pg_kernels.enable_join = off` and no fuzzy index. Exits with 0 if each query gave the
same rows, and took at most 1.5 times as long plus 5 ms.
"""

import argparse
import signal
import sys
from fnmatch import fnmatch

from bench.harm import report, tables
from bench.harm.compare import compare
from bench.harm.generator import random_queries
from bench.harm.query import Query
from bench.harm.shapes import SHAPES
from bench.model import DEVICES
from test.cluster import Cluster
from test.engine.observe import wait_until

# None of these changes a plan.
SETTINGS = {
    "autovacuum": "off",
    "log_temp_files": 0,
    "max_wal_senders": 0,
    "shared_buffers": "512MB",
    "temp_file_limit": "4GB",
    "wal_level": "minimal",
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m bench.harm", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="1 has tables of up to 200,000 rows")
    parser.add_argument("--only", nargs="+", default=["*"], help="names, such as 'limit/*'")
    parser.add_argument("--random", type=int, default=60, help="joins, and as many look-ups")
    parser.add_argument("--seed", type=int, default=0, help="of the first of those")
    parser.add_argument("--sql", nargs="+", default=[], help="queries to run instead")
    parser.add_argument("--timeout", type=float, default=8, help="of a statement, in seconds")
    parser.add_argument("--device", choices=DEVICES, default="auto")
    parser.add_argument("--plans", action="store_true", help="show both plans of each query")
    return parser.parse_args()


def start_engine(cluster: Cluster) -> None:
    """Also after a query has crashed the server."""
    wait_until(lambda: cluster.run("pg_isready", check=False).returncode == 0, "the server runs")
    with cluster.connect() as db:
        db.execute("SELECT pg_kernels_devices()")


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the server is stopped.
    comparisons = []
    with Cluster(SETTINGS | {"pg_kernels.device": options.device}) as cluster:
        made = tables.create(cluster, options.scale)
        seeds = range(options.seed, options.seed + options.random)
        queries = [Query(f"sql/{n}", sql) for n, sql in enumerate(options.sql, 1)] or [
            query
            for query in SHAPES + random_queries(made, seeds)
            if any(fnmatch(query.name, pattern) for pattern in options.only)
        ]
        if not queries:
            sys.exit(f"no query is named {' or '.join(options.only)}")
        print(report.HEADER)
        for query in queries:
            start_engine(cluster)
            comparisons.append(compare(cluster, query, options.timeout))
            print(report.line(comparisons[-1]), flush=True)
            if options.plans or report.is_harmed(comparisons[-1]):
                print(report.details(comparisons[-1], options.plans), flush=True)
    print(report.summary(comparisons))
    return int(any(map(report.is_harmed, comparisons)))


if __name__ == "__main__":
    sys.exit(main())
