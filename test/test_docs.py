"""Every SQL example in the manual runs, and prints what its page shows."""

import pytest

from test.cluster import Cluster
from test.examples import ROOT, check_sql, create_database, read_examples

# These need data files or more servers, so test/linkage runs them, by the same means.
RUN_ELSEWHERE = {"linkage.md", "sharding.md"}
PAGES = [
    page
    for page in [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
    if page.name not in RUN_ELSEWHERE and read_examples(page, "sql")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_sql_examples(page, device):
    examples = read_examples(page, "sql")
    # A server for each page, since examples may create roles or run ALTER SYSTEM.
    with Cluster({"pg_kernels.device": device}) as cluster:
        create_database(cluster, examples)
        check_sql(cluster, examples)


@pytest.mark.parametrize(
    ("markdown", "complaint"),
    [
        ("```sql\nSELECT 1 AS n;\n```\n\n```text\n n\n---\n 2\n```\n", "- 2\n\\+ 1"),
        ("```sql\nSELECT 1;\n```\n```sql\nSELECT 1 / 0;\n```\n", "page.md:4\nERROR:  division"),
        ("```sql\nSELECT 1;\n```\n```text\nERROR:  none\n```\n", "-ERROR:  none"),
        ("- In a list:\n\n  ```sql\n  SELECT 1\n  ```\n", "semicolon"),
    ],
    ids=["wrong output", "error", "no error", "unfinished"],
)
def test_faulty_examples_are_noticed(markdown, complaint, scratch_cluster, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(markdown)
    with pytest.raises(AssertionError, match=complaint):
        check_sql(scratch_cluster, read_examples(page, "sql"))


@pytest.fixture(scope="module")
def scratch_cluster():
    with Cluster() as cluster:
        create_database(cluster, [])
        yield cluster
