"""Seeded columns of many SQL types, with each type's awkward values among them."""

from dataclasses import dataclass
from typing import Any

from psycopg import Connection

from test.optional import has_icu, skip_without_icu

OWN_TYPES = """
    CREATE SCHEMA samples;
    CREATE TYPE samples.mood AS ENUM ('sad', 'calm', 'glad');
    ALTER TYPE samples.mood ADD VALUE 'tired' BEFORE 'calm';
    CREATE TYPE samples.pair AS (number int, label text);
    CREATE DOMAIN samples.quantity AS int CHECK (VALUE >= 0);
    CREATE DOMAIN samples.price AS numeric;
    CREATE DOMAIN samples.code AS text CHECK (length(VALUE) < 20);
"""
CASELESS = """CREATE COLLATION samples.caseless
              (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"""


@dataclass(frozen=True)
class Sample:
    type: str
    of_n: str  # An expression of the integer n.
    awkward: str = "{}"
    zero: str = "NULL"
    collation: str = ""
    needs_icu: bool = False


FLOATS = "{0,-0,NaN,-NaN,Infinity,-Infinity,1e-40,-1e-40}"
WORDS = "CASE n % 3 WHEN 0 THEN 'word' WHEN 1 THEN 'Word' ELSE 'wörd' END || n / 3"
# PostgreSQL 14 prints a "char" beyond ASCII as it is, which is no UTF-8.
BYTES = """CASE WHEN current_setting('server_version_num')::int < 150000 THEN n % 128
                ELSE n % 256 - 128 END"""
SAMPLES = {
    "smallint": Sample("smallint", "n % 30000 - 99", "{0,-1,-32768,32767}", "0"),
    "int": Sample("int", "hashint4(n)", "{0,-1,-2147483648,2147483647}", "0"),
    "bigint": Sample(
        "bigint", "n::bigint << 32", "{0,-1,-9223372036854775808,9223372036854775807}", "0"
    ),
    "real": Sample("real", "(n - 99) / 7.0", FLOATS, "0"),
    "float8": Sample("float8", "(n - 99) / 7.0", FLOATS, "0"),
    "numeric": Sample("numeric", "round(n / 2, n % 2)", "{1.0,1.00,NaN,Infinity,1e300}", "0"),
    "boolean": Sample("boolean", "n % 2 = 0"),
    "char": Sample('"char"', BYTES),
    "oid": Sample("oid", "hashint4(n)", "{0,4294967295}"),
    "date": Sample("date", "date '1999-12-01' + n", "{infinity,-infinity,2000-01-01}"),
    "time": Sample("time", "time '00:00' + n * interval '1 s'", "{00:00,24:00}"),
    "timetz": Sample("timetz", "timetz '00:00+00' + n * interval '1 s'", "{12:00+00,13:00+01}"),
    "timestamp": Sample("timestamp", "to_timestamp(n * 1e5)", "{infinity,-infinity}"),
    "timestamptz": Sample("timestamptz", "to_timestamp(n * 1e5)", "{infinity,-infinity}"),
    "interval": Sample("interval", "n * interval '1 h'", "{1 mon,30 days,720 hours}"),
    "uuid": Sample("uuid", "rpad(to_hex(n % 16), 24, '0') || lpad(to_hex(n / 16), 8, '0')"),
    "macaddr": Sample("macaddr", "lpad(to_hex(n), 12, '0')"),
    "name": Sample("name", WORDS),
    "text": Sample("text", "repeat('x', n % 150) || n", '{""," ",a,"a ",A}'),
    "text C": Sample("text", WORDS, collation='COLLATE "C"'),
    "text ICU": Sample("text", WORDS, collation='COLLATE "und-x-icu"', needs_icu=True),
    "text caseless": Sample("text", WORDS, collation="COLLATE samples.caseless", needs_icu=True),
    "varchar": Sample("varchar", WORDS, '{"",a,"a "}'),
    "bpchar": Sample("bpchar", "n / 2 || repeat(' ', n % 2)", '{""," ",a,"a "}'),
    "bytea": Sample("bytea", "int4send(n)", r'{"","\\x00","\\x0000","\\xff"}'),
    "jsonb": Sample("jsonb", "jsonb_build_object('n', n)", '{1.0,1.00,"null"}'),
    "range": Sample("int4range", "int4range(n, n + 2)", "{empty}"),
    "enum": Sample("samples.mood", "(enum_range(NULL::samples.mood))[n % 4 + 1]"),
    "composite": Sample("samples.pair", "ROW(n % 7, n / 7)", '{"(,)","(1,)","(,a)"}'),
    "int domain": Sample("samples.quantity", "n", zero="0"),
    "numeric domain": Sample("samples.price", "n / 8.0", zero="0"),
    "text domain": Sample("samples.code", WORDS),
}


def create_types(db: Connection[Any]) -> None:
    db.execute(OWN_TYPES)
    if has_icu(db):
        db.execute(CASELESS)


def create_column(db: Connection[Any], table: str, sample: Sample, rows: int, pool: int) -> None:
    """Makes table(position, value), drawn from NULL, the awkward values and `pool` others."""
    if sample.needs_icu:
        skip_without_icu(db)
    db.execute(
        f"""CREATE TEMP TABLE {table} AS
            WITH pool AS (
                SELECT row_number() OVER () - 1 AS slot, value
                FROM (SELECT NULL::{sample.type} AS value
                      UNION ALL SELECT unnest('{sample.awkward}'::{sample.type}[])
                      UNION ALL SELECT ({sample.of_n})::{sample.type}
                                FROM generate_series(1, {pool}) AS n) AS candidates)
            SELECT position, value {sample.collation} AS value
            FROM generate_series(1, {rows}) AS position
            JOIN pool ON slot = abs(hashtext('{table}' || position) % (SELECT count(*) FROM pool))
        """
    )
