"""docs/linkage.md works as written, and what it prints is right."""

from importlib.util import find_spec

import pytest
from rapidfuzz.distance import Jaro, JaroWinkler

from bench.labelled import febrl_folder, pairwise_f1
from test.cluster import Cluster
from test.examples import DATABASE, ROOT, check_python, check_sql, create_database, read_examples
from test.join.compare import fuzzy_joins

pytestmark = pytest.mark.skipif(not find_spec("recordlinkage"), reason="needs recordlinkage")

PAGE = ROOT / "docs/linkage.md"


@pytest.fixture(scope="module")
def followed(device):
    """A server on which all of the guide's SQL has run, and printed what the page shows."""
    examples = read_examples(PAGE, "sql")
    with Cluster({"pg_kernels.device": device}) as cluster:
        create_database(cluster, examples)
        check_sql(cluster, examples, febrl_folder())
        yield cluster


def python_examples(heading):
    examples = [e for e in read_examples(PAGE, "python") if e.heading == heading]
    assert examples
    return examples


def person_of(id):
    return id.split("-")[1]


def same_person(one_id, other_id):
    return person_of(one_id) == person_of(other_id)


def test_people_and_links_are_right(followed):
    with followed.connect(DATABASE) as db:
        ids, people = zip(
            *db.execute("SELECT id, person FROM people WHERE id ~ '^rec'"), strict=True
        )
        links = db.execute("TABLE links").fetchall()
    assert pairwise_f1([*map(person_of, ids)], people) > 0.995
    assert 2 * sum(same_person(*link) for link in links) / (len(links) + 5000) > 0.995


@pytest.mark.parametrize("heading", ["Reviewing doubtful pairs", "Rules made by hand"])
def test_each_join_is_one_search(followed, heading):
    [example] = [e for e in read_examples(PAGE, "sql") if e.heading == heading]
    with followed.connect(DATABASE) as db:
        assert fuzzy_joins(db, example.code.split(";")[-2])


def test_calls_from_an_application(followed):
    check_python(followed, python_examples("From an application"))


def splink_level(scorer, a, b):
    """Splink's number for a pair under the thresholds 0.9 and 0.8."""
    if a is None or b is None:
        return -1
    return (a == b) + (scorer(a, b) >= 0.9) + (scorer(a, b) >= 0.8)


@pytest.mark.skipif(not find_spec("splink"), reason="needs splink")
def test_splink(followed):
    check_python(followed, python_examples("With Splink"))
    with followed.connect(DATABASE) as db:
        predictions = db.execute(
            "SELECT oid::regclass FROM pg_class WHERE relname ~ '^__splink__df_predict_'"
        ).fetchall()
        assert len(predictions) == 2
        for (table,) in predictions:
            pairs = db.execute(
                "SELECT id_l, id_r, surname_l, surname_r, gamma_surname,"
                f" street_l, street_r, gamma_street FROM {table}"
            ).fetchall()
            assert sum(same_person(*pair[:2]) for pair in pairs) > max(3000, 0.99 * len(pairs))
            assert {pair[4] for pair in pairs} >= {1, 2, 3}
            for pair in pairs:
                assert pair[4] == splink_level(JaroWinkler.similarity, *pair[2:4])
                assert pair[7] == splink_level(Jaro.similarity, *pair[5:7])
