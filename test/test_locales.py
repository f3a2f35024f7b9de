"""Trigrams are pg_trgm's, and edits fuzzystrmatch's, in any encoding and locale.

ORACLE_TEXTS may name a file of further texts, one to a line.
"""

import os
import subprocess
from pathlib import Path

import pytest

from test.cluster import Cluster
from test.corpora import Corpus
from test.engine.observe import scalar
from test.join.compare import check
from test.optional import skip_without_icu

# Letters whose case is special, marks that combine, digits of other scripts, and punctuation.
ALPHABET = "aAbiIsS19 -_.'" + "  éÉßẞİıΣσςǅÿµª²×\xa0" + "аАбБёЁ«" + "e\u0307\u0301٣Ⅷⓐ語あ𐐀😀"
SYSTEM_LOCALES = {"tr_TR": "UTF-8", "de_DE": "ISO-8859-1", "ru_RU": "CP1251", "ja_JP": "EUC-JP"}
# Python's Shift JIS has these, unlike PostgreSQL's EUC_JP.
NOT_IN_EUC_JP = [0xA2, 0xA3, 0xAC, 0x2016, 0x2212, 0x301C]
# The encoding, its name in Python, the locale, and the first version that has it.
DATABASES = {
    "c": ("UTF8", "utf-8", "LOCALE 'C'", 14),
    "c_utf8": ("UTF8", "utf-8", "LOCALE 'C.UTF-8'", 14),
    "turkish": ("UTF8", "utf-8", "LOCALE 'tr_TR'", 14),
    "latin1_c": ("LATIN1", "latin-1", "LOCALE 'C'", 14),
    "latin1": ("LATIN1", "latin-1", "LOCALE 'de_DE'", 14),
    "win1251": ("WIN1251", "cp1251", "LOCALE 'ru_RU'", 14),
    "euc_jp": ("EUC_JP", "shift_jis", "LOCALE 'ja_JP'", 14),
    "bytes": ("SQL_ASCII", "utf-8", "LOCALE 'C'", 14),
    "icu": ("UTF8", "utf-8", "LOCALE 'C.UTF-8' LOCALE_PROVIDER icu ICU_LOCALE 'tr'", 15),
    "unicode": (
        "UTF8",
        "utf-8",
        "LOCALE 'C.UTF-8' LOCALE_PROVIDER builtin BUILTIN_LOCALE 'PG_UNICODE_FAST'",
        18,
    ),
}


@pytest.fixture(scope="module")
def server(device):
    if not Path("/usr/share/i18n/locales").exists():
        pytest.skip("needs the package locales")
    cluster = Cluster({"pg_kernels.device": device})
    folder = cluster.root / "locales"
    folder.mkdir()
    for name, charset in [*SYSTEM_LOCALES.items(), ("C", "UTF-8")]:
        compiled = folder / ("C.UTF-8" if name == "C" else name)
        subprocess.run(["localedef", "-i", name, "-f", charset, compiled], check=True)
    cluster.env["LOCPATH"] = str(folder)
    with cluster:
        yield cluster


def texts_in(codec):
    def encodable(text):
        return text.encode(codec, "ignore").decode(codec).translate(dict.fromkeys(NOT_IN_EUC_JP))

    texts = Corpus(encodable(ALPHABET), [*range(14), 40]).texts(600)
    if path := os.environ.get("ORACLE_TEXTS"):
        texts += [encodable(line) for line in Path(path).read_text().splitlines()]
    return sorted(texts)


@pytest.mark.parametrize("name", DATABASES)
def test_same_as_the_other_extensions(server, name):
    encoding, codec, locale, since = DATABASES[name]
    with server.connect() as db:
        if db.info.server_version < 10000 * since:
            pytest.skip(f"needs PostgreSQL {since}")
        if "icu" in locale:
            skip_without_icu(db)
        db.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}' {locale}")
    with server.connect(name, client_encoding="UTF8") as db:
        for extension in ("pg_trgm", "pg_kernels", "fuzzystrmatch"):
            db.execute(f"CREATE EXTENSION {extension}")
        db.execute(
            "CREATE TABLE t AS SELECT * FROM unnest(%s::text[]) WITH ORDINALITY AS t (x, id)",
            [texts_in(codec)],
        )
        neighbours = """(SELECT a.x AS a, variant AS b
                         FROM t AS a, generate_series(0, 5) AS step, t AS b,
                              unnest(ARRAY[b.x, upper(b.x)]) AS variant
                         WHERE b.id = a.id + step) AS pairs"""
        assert scalar(db, f"SELECT count(DISTINCT similarity(a, b)) FROM {neighbours}") > 50
        wrong = f"""SELECT a, b FROM {neighbours}
                    WHERE trigram_similarity(a, b)::real <> similarity(a, b)
                       OR length(a || b) < 256 AND edit_distance(a, b) <> levenshtein(a, b)"""
        assert db.execute(wrong).fetchall() == []

        step = scalar(db, "SELECT count(*) / 200 FROM t")
        sides = f"""(SELECT * FROM t WHERE id % {step} < 2) AS a,
                    (SELECT * FROM t WHERE id % {step} = 2) AS b"""
        check(db, f"SELECT a.id, b.id, a.x <-> b.x FROM {sides} WHERE similarity(a.x, b.x) > 0.1")
        check(
            db,
            f"SELECT a.id, b.id FROM {sides} WHERE levenshtein(left(a.x, 80), left(b.x, 80)) < 4",
        )


def test_trigrams_that_pg_trgm_cannot_tell_apart(server):
    with server.connect() as db, db.transaction(force_rollback=True):
        db.execute("CREATE EXTENSION pg_trgm")
        colliding = """SELECT min(word), max(word)
                       FROM generate_series(19968, 40000) AS code,
                            generate_series(1072, 1075) AS last,
                            concat(chr(code), chr(last)) AS word, unnest(show_trgm(word)) AS trigram
                       GROUP BY trigram
                       HAVING min(code) < max(code) AND count(*) = 2 AND min(last) < max(last)"""
        same = f"""SELECT count(*), bool_and(trigram_similarity(a, b)::real = similarity(a, b)),
                          min(similarity(a, b)) > 0 FROM ({colliding}) AS pairs (a, b)"""
        [(count, *verdicts)] = db.execute(same)
        assert count > 10 and verdicts == [True, True]
