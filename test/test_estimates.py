"""The planner's estimates follow a score's real options, and a cutoff's value whatever its type."""

from random import Random

import pytest

from test.corpora import NAMES
from test.join.compare import fuzzy_joins

FIELDS = "ARRAY[a.x, a.y, a.z], ARRAY[b.x, b.y, b.z]"


@pytest.fixture
def planned(db):
    """The Fuzzy Join of two tables of unrelated names."""
    random = Random(0)
    for table in "ab":
        columns = [random.sample(NAMES.texts(2000, seed=seed), 2000) for seed in range(3)]
        db.execute(
            f"""CREATE TEMP TABLE {table} AS
                SELECT * FROM unnest(%s::text[], %s::text[], %s::text[]) AS t (x, y, z)""",
            columns,
        )
        db.execute(f"ANALYZE {table}")

    def planned(condition):
        [node] = fuzzy_joins(db, f"SELECT FROM a JOIN b ON {condition}")
        return node

    return planned


def test_a_cutoff_of_any_type_counts_by_its_value(db, planned):
    db.execute("CREATE DOMAIN pg_temp.edits AS smallint")
    for condition, values, types in [
        ("edit_distance(a.x, b.x) <= {}", (1, 9), ["smallint", "bigint", "pg_temp.edits"]),
        ("jaro_winkler(a.x, b.x) >= {}", (0.75, 0.5), ["numeric", "real"]),
    ]:
        few, many = (planned(condition.format(value))["Plan Rows"] for value in values)
        assert 10 * few < many
        for cast in types:
            found = [planned(condition.format(f"{v}::{cast}"))["Plan Rows"] for v in values]
            assert found == [few, many], cast


@pytest.mark.parametrize(
    "stricter",
    [
        "measures => '{trigram,trigram,trigram}'",
        "measures => '{jaro_winkler,exact,exact}'",
        "floors => '{0.85,0.85,0.85}'",
        "measures => '{edit,jaro,jaro}', weights => '{50,1,1}'",
    ],
)
def test_stricter_options_are_expected_to_leave_fewer_pairs(db, planned, stricter):
    conditions = [f"record_similarity({FIELDS}{more}) >= 0.5" for more in ("", f", {stricter}")]
    counts = [db.execute(f"SELECT count(*) FROM a, b WHERE {c}").fetchone()[0] for c in conditions]
    assert counts[0] > 10 * counts[1]
    usual, strict = map(planned, conditions)
    assert usual["Plan Rows"] > 10 * strict["Plan Rows"]
    assert usual["Total Cost"] > strict["Total Cost"]


def test_a_record_of_one_field_is_estimated_like_its_text(planned):
    for measure, function in [("trigram", "trigram_similarity"), ("edit", "edit_similarity")]:
        record = planned(f"record_similarity(ARRAY[a.x], ARRAY[b.x], '{{{measure}}}') >= 0.25")
        assert 0.5 < record["Plan Rows"] / planned(f"{function}(a.x, b.x) >= 0.25")["Plan Rows"] < 2


def test_the_mean_of_more_fields_strays_less_far(planned):
    one = planned("record_similarity(ARRAY[a.x], ARRAY[b.x]) >= 0.7")
    assert one["Plan Rows"] > 5 * planned(f"record_similarity({FIELDS}) >= 0.7")["Plan Rows"]


@pytest.mark.parametrize(
    "options",
    [
        "measures => '{wrong,NULL}'",
        "measures => '{}', weights => '{{1,2},{3,4}}'",
        "weights => '{NaN,Infinity,-1}'",
        "weights => '{1e308,1e308,5e-324}'",
        "floors => '{NaN,2,NULL,1}', missing => 'NaN'",
        "missing => NULL",
    ],
)
def test_wrong_options_do_not_fail_the_planning(planned, options):
    node = planned(f"record_similarity({FIELDS}, {options}) >= 0.5")
    assert 1 <= node["Plan Rows"] <= 2000**2
