"""However the rows came, the index stays within four times the size of a fresh one."""

from test.engine.observe import scalar
from test.index.compare import CLASSES, add_names, check_indexes, create_names


def sizes(db):
    return [scalar(db, "SELECT pg_relation_size(%s)", name) for name in CLASSES]


def check_against_fresh(db):
    grown = sizes(db)
    db.execute("SELECT fuzzy_index_check('characters'), fuzzy_index_check('trigrams')")
    db.execute("REINDEX TABLE t")
    assert all(size <= 4 * fresh for size, fresh in zip(grown, sizes(db), strict=True)), grown


def test_updates_and_vacuums(db):
    create_names(db, 10000)
    history = []
    for turn in range(1, 21):
        db.execute(f"UPDATE t SET s = name_of(id + 10000 * {turn})")
        db.execute("VACUUM t")
        history.append(sum(sizes(db)))
    assert history[-1] <= 1.05 * history[4], history
    check_indexes(db)
    check_against_fresh(db)


def test_inserts_under_an_old_snapshot(db, connect):
    create_names(db, 0)
    with connect() as old:
        old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT")
        for first in range(0, 60000, 500):
            add_names(db, first, first + 499)
    check_against_fresh(db)


def test_one_large_copy(db):
    create_names(db, 0)
    names = "SELECT i, name_of(i) FROM generate_series(1, 60000) AS i"
    with db.cursor().copy(f"COPY ({names}) TO STDOUT") as out:
        rows = b"".join(out)
    with db.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write(rows)
    check_against_fresh(db)
