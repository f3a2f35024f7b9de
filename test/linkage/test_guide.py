"""docs/linkage.md works as written, and links FEBRL 4 well."""

import re
from importlib.util import find_spec

import numpy as np
import pytest
from rapidfuzz.distance import Jaro, JaroWinkler, Levenshtein
from rapidfuzz.process import cdist

from test.cluster import Cluster
from test.examples import DATABASE, check_python, check_sql, create_database, read_examples
from test.join.compare import fuzzy_joins
from test.linkage import guide

pytestmark = pytest.mark.skipif(not find_spec("recordlinkage"), reason="needs recordlinkage")


@pytest.fixture(scope="module")
def followed(device):
    """A server on which all of the guide's SQL has run, and printed what the page shows."""
    examples = read_examples(guide.PAGE, "sql")
    with Cluster({"pg_kernels.device": device}) as cluster:
        create_database(cluster, examples)
        check_sql(cluster, examples, guide.febrl_folder())
        yield cluster


def python_examples(heading):
    examples = [e for e in read_examples(guide.PAGE, "python") if e.heading == heading]
    assert examples
    return examples


def same_person(one_id, other_id):
    return one_id.split("-")[1] == other_id.split("-")[1]


def f1(cluster, true_pairs):
    with cluster.connect(DATABASE) as db:
        links = db.execute("SELECT crm_id, billing_id FROM links").fetchall()
    return 2 * sum(same_person(*link) for link in links) / (len(links) + true_pairs)


def test_f1(followed):
    assert f1(followed, true_pairs=5000) >= 0.995


def test_f1_with_half_of_the_right_table_removed(device):
    with Cluster({"pg_kernels.device": device}) as cluster:
        guide.link(cluster, guide.HALVE_BILLING)
        reached = f1(cluster, true_pairs=2500)
    assert reached >= 0.995
    assert f"an F1 of {reached:.3f}" in guide.PAGE.read_text()


def trigram_scores(rows, columns):
    def trigrams(text):
        words = [f"  {word} " for word in re.findall("[a-z0-9]+", text or "")]
        return {word[i : i + 3] for word in words for i in range(len(word) - 2)}

    sets = [trigrams(text) for text in columns]
    return np.array([[len(a & b) / (len(a | b) or 1) for b in sets] for a in map(trigrams, rows)])


def test_candidates_are_the_best_by_rapidfuzz(followed):
    side = "SELECT id, fields FROM records WHERE source = %s ORDER BY id"
    with followed.connect(DATABASE) as db:
        left = db.execute(side, ["crm"]).fetchall()[::25]
        right = db.execute(side, ["billing"]).fetchall()
        found = {row[0]: row[1:3] for row in db.execute("TABLE candidates")}
    name, code = (JaroWinkler, 0.85), (Levenshtein, 0.7)
    exact, words = (Levenshtein, 1), (None, 0.3)
    scores = np.zeros((len(left), len(right)))
    for field, (measure, floor) in enumerate(
        [name, name, exact, words, words, name, code, exact, code]
    ):
        rows, columns = ([fields[field] for _, fields in table] for table in (left, right))
        if measure:
            own = cdist(rows, columns, scorer=measure.normalized_similarity, dtype=np.float64)
        else:
            own = trigram_scores(rows, columns)
        scores += np.where(own >= floor, own, 0)
    for (crm_id, _), row in zip(left, scores / 9, strict=True):
        assert found[crm_id] == (right[row.argmax()][0], pytest.approx(row.max(), abs=1e-15))


def test_each_match_is_one_search(followed):
    searching = {
        "Score",
        "Records with no match",
        "Duplicates within one table",
        "New rows against old",
    }
    queries = [
        statement.partition(" AS\n")[2] if statement.startswith("CREATE") else statement
        for example in read_examples(guide.PAGE, "sql")
        if example.heading in searching
        for statement in map(str.strip, example.code.split(";"))
        if re.search("alike|jaro_winkler|edit_distance", statement)
    ]
    assert len(queries) == 6
    with followed.connect(DATABASE) as db:
        assert all(fuzzy_joins(db, query) for query in queries)


def test_clean_can_be_indexed_and_stored(followed):
    with followed.connect(DATABASE) as db, db.transaction(force_rollback=True):
        db.execute("CREATE INDEX ON crm (clean(surname))")
        db.execute(
            "CREATE TABLE t (name text, cleaned text GENERATED ALWAYS AS (clean(name)) STORED)"
        )
        db.execute("SET LOCAL search_path = ''")  # As in a restore.
        stored = db.execute("INSERT INTO public.t VALUES (' Zoë ') RETURNING cleaned")
        assert stored.fetchone() == ("zoe",)


def test_records_with_no_match_are_the_others(followed):
    [example] = [e for e in read_examples(guide.PAGE, "sql") if "no match" in e.heading]
    with followed.connect(DATABASE) as db:
        [(matched,)] = db.execute("SELECT count(*) FROM candidates WHERE score >= 0.45")
        assert db.execute(example.code).fetchone() == (5000 - matched,)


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
