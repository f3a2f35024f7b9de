"""What a PostgreSQL may lack, as conda-forge's 14 and 16 lack ICU and lz4."""

from typing import Any

import pytest
from psycopg import Connection


def has_icu(db: Connection[Any]) -> bool:
    return db.execute("SELECT FROM pg_collation WHERE collname = 'und-x-icu'").rowcount > 0


def skip_without_icu(db: Connection[Any]) -> None:
    if not has_icu(db):
        pytest.skip("this PostgreSQL was built without ICU")


def skip_without_lz4(db: Connection[Any]) -> None:
    offered = """SELECT FROM pg_settings
                 WHERE name = 'default_toast_compression' AND 'lz4' = ANY (enumvals)"""
    if not db.execute(offered).rowcount:
        pytest.skip("this PostgreSQL was built without lz4")


def skip_without_extension(db: Connection[Any], name: str) -> None:
    if not db.execute("SELECT FROM pg_available_extensions WHERE name = %s", [name]).rowcount:
        pytest.skip(f"this PostgreSQL has no extension {name}")
