"""A trigram index is not used once the locale puts its rows in other words."""

import pytest
from psycopg import errors

from test.index.compare import check_indexes, create_indexes, index_scans, only, rows_by
from test.index.servers import set_ctype

ZOYA = "SELECT id FROM t WHERE trigram_similarity(s, 'Зоя Lee') > 0.9 ORDER BY id"
NEAR = "SELECT id FROM t ORDER BY s <%> 'Зоя Lee', id LIMIT 3"
ADD = "INSERT INTO t VALUES (1, 'ЗОЯ lee'), (2, 'lee, зоя'), (3, 'Зоя Lee')"


@pytest.fixture
def reconnect(db, connect):
    db.execute("CREATE TABLE t AS SELECT i id, md5(i::text) s FROM generate_series(4, 3000) AS i")

    def reconnect(ctype):
        set_ctype(db, ctype)
        return connect()

    return reconnect


def check_unused(db):
    warnings = []
    db.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
    with only(db, "indexscan"):
        for query in (ZOYA, NEAR):
            assert not index_scans(db, query)
            assert db.execute(query).fetchall() == [(1,), (2,), (3,)]
    assert warnings == ['index "trigrams" is not used']
    with pytest.raises(errors.IndexCorrupted, match="(?s)What a letter is.*REINDEX"):
        db.execute("SELECT fuzzy_index_check('trigrams')")


@pytest.mark.parametrize("is_built", [False, True])
@pytest.mark.parametrize(("old", "new"), [("C.UTF-8", "C"), ("C", "C.UTF-8")])
def test_change_is_noticed_until_reindex(reconnect, old, new, is_built):
    before = reconnect(old)
    create_indexes(before)
    before.execute(ADD)
    if is_built:
        before.execute("REINDEX TABLE t")
    after = reconnect(new)
    check_unused(after)
    assert rows_by(after, "indexscan", "SELECT id FROM t WHERE s <#> 'Зоя Le' <= 1") == [(3,)]
    after.execute("VACUUM t")
    assert rows_by(reconnect(old), "indexscan", ZOYA) == [(1,), (2,), (3,)]

    after.execute("REINDEX INDEX trigrams")
    assert rows_by(after, "indexscan", ZOYA) == [(1,), (2,), (3,)]


def test_rows_in_the_words_of_two_locales(reconnect):
    before = reconnect("C.UTF-8")
    create_indexes(before)
    before.execute("INSERT INTO t VALUES (0, 'Зина'); ANALYZE t")
    before.execute(f"PREPARE planned AS {ZOYA}")
    assert index_scans(before, "EXECUTE planned")
    reconnect("C").execute(ADD)
    assert before.execute("EXECUTE planned").fetchall() == [(1,), (2,), (3,)]
    check_unused(reconnect("C.UTF-8"))


def test_change_in_characters_that_no_row_has(reconnect):
    create_indexes(reconnect("C.UTF-8"))
    after = reconnect("C")
    after.execute(ADD)
    check_indexes(after, "Зоя Lee")


def test_rows_in_many_scripts(reconnect):
    db = reconnect("C.UTF-8")
    create_indexes(db)
    db.execute(
        """INSERT INTO t SELECT -i, chr(i) || 'x' FROM generate_series(200, 1114111, 997) AS i
           WHERE i NOT BETWEEN 55296 AND 57343"""
    )
    check_indexes(reconnect("C.UTF-8"))
