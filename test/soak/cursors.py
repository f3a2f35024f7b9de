"""The soak's cursors, whose searches lie idle for long enough that the engine evicts them."""

import time
from random import Random

import numpy as np

from bench import queries
from bench.load import load
from bench.model import Connection, Dataset
from test.cluster import Cluster
from test.soak.calls import NAMES, all_scores

SCHEMA, ROWS, CUTOFF = "cursors", 3000, 0.85
MOST_CURSORS = 8
IDLE_SECONDS = 1.2  # A search may be evicted after 1.


class Cursors:
    name = SCHEMA

    def __init__(self, cluster: Cluster) -> None:
        data = Dataset(NAMES, ROWS).generate()
        load(cluster, data, SCHEMA)
        self.expected = (np.argwhere(all_scores(data) >= CUTOFF) + 1).tolist()

    def is_right(self, db: Connection, random: Random) -> bool:
        """Reads some partly and some to their end, waits, and then closes or finishes each."""
        read: dict[str, list[list[int]]] = {}

        def fetch(cursor: str, count: str) -> None:
            read[cursor] += [
                [left, right] for left, right, _ in db.execute(f"FETCH {count} {cursor}")
            ]

        def declare() -> str:
            cursor = f"cursor_{len(read)}"
            db.execute(f"DECLARE {cursor} CURSOR FOR {queries.planned_join(CUTOFF)}")
            read[cursor] = []
            return cursor

        db.execute(f"BEGIN; SET LOCAL search_path = {SCHEMA}, public")
        for _ in range(random.randint(1, MOST_CURSORS)):
            fetch(
                declare(), random.choice(["ALL", "1", str(random.randrange(1, len(self.expected)))])
            )
        time.sleep(IDLE_SECONDS)
        finished = []
        for cursor in random.sample(list(read), len(read)):
            if random.random() < 0.5:
                fetch(cursor, "ALL")
                finished.append(cursor)
            db.execute(f"CLOSE {cursor}")
            # The next search may take over what that cursor had.
            if random.random() < 0.3:
                finished.append(declare())
                fetch(finished[-1], "ALL")
        db.execute("COMMIT")
        return all(sorted(read[cursor]) == self.expected for cursor in finished)
