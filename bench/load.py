"""Puts data into the database, by binary COPY from NumPy."""

import struct
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg

from bench.model import Array, Data, Table
from test.cluster import Cluster

NUMBER_TYPES = {"int16": "int2", "int32": "int4", "int64": "int8", "float32": "float4"}
COPY_HEADER, COPY_TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"
ROWS_PER_BLOCK = 100_000


def load(cluster: Cluster, data: Data, schema: str = "data") -> None:
    """Replaces the schema with one that holds the data."""
    with cluster.connect() as db, ThreadPoolExecutor() as pool:
        db.execute(f"DROP SCHEMA IF EXISTS {schema} CASCADE; CREATE SCHEMA {schema}")
        copies = [
            pool.submit(copy_table, cluster, f"{schema}.{name}", table)
            for name, table in data.tables.items()
        ]
        if data.arrays:
            copy_arrays(cluster, f"{schema}.arrays", data.arrays)
        for finished in copies:
            finished.result()
        db.execute(f"SET search_path = {schema}, public; {data.sql}")


def copy_table(cluster: Cluster, name: str, table: Table) -> None:
    types = {key: NUMBER_TYPES.get(column.dtype.name, "text") for key, column in table.items()}
    blocks = (
        encode_rows([column[start : start + ROWS_PER_BLOCK] for column in table.values()])
        for start in range(0, len(table["id"]), ROWS_PER_BLOCK)
    )
    create_and_copy(cluster, name, types, blocks)


def copy_arrays(cluster: Cluster, name: str, arrays: Table) -> None:
    types = {
        key: "bytea" if array.dtype == np.uint8 else f"{NUMBER_TYPES[array.dtype.name]}[]"
        for key, array in arrays.items()
    }
    create_and_copy(cluster, name, types, encode_arrays(arrays))


def create_and_copy(
    cluster: Cluster, name: str, types: dict[str, str], blocks: Iterable[bytes]
) -> None:
    columns = ", ".join(f"{column} {type_name}" for column, type_name in types.items())
    with cluster.connect() as db, db.transaction():
        db.execute(f"CREATE UNLOGGED TABLE {name} ({columns})")
        for column, type_name in types.items():
            if type_name.endswith(("[]", "bytea")):
                db.execute(f"ALTER TABLE {name} ALTER {column} SET STORAGE EXTERNAL")
        # FREEZE spares the first reader the writing of hint bits.
        with db.cursor().copy(f"COPY {name} FROM STDIN (FORMAT binary, FREEZE)") as copy:
            copy.write(COPY_HEADER)
            for block in blocks:
                copy.write(block)
            copy.write(COPY_TRAILER)
        db.execute(f"ANALYZE {name}")


def as_bytes(values: Array) -> Array:
    """One row of big-endian bytes a value."""
    return values.astype(values.dtype.newbyteorder(">")).view(np.uint8).reshape(len(values), -1)


def encode_rows(columns: list[Array]) -> bytes:
    count = len(columns[0])
    cells = [as_bytes(np.full(count, len(columns), np.int16))]
    kept = [np.ones((count, 2), bool)]
    for column in columns:
        if column.dtype.kind == "U":
            column = np.strings.encode(column, "utf-8")
        is_text = column.dtype.kind == "S"
        lengths = np.strings.str_len(column) if is_text else np.full(count, column.itemsize)
        cells += [as_bytes(lengths.astype(np.int32)), as_bytes(column)]
        kept.append(np.arange(-4, column.itemsize) < lengths[:, None])
    return bytes(np.hstack(cells)[np.hstack(kept)])


def encode_arrays(arrays: Table) -> Iterator[bytes]:
    yield struct.pack(">h", len(arrays))
    for array in arrays.values():
        value = array.tobytes() if array.dtype == np.uint8 else encode_array(array)
        yield struct.pack(">i", len(value))
        yield value


def encode_array(array: Array) -> bytes:
    element_type = psycopg.postgres.types[NUMBER_TYPES[array.dtype.name]].oid
    header = struct.pack(">iiI", array.ndim, 0, element_type)
    bounds = b"".join(struct.pack(">ii", length, 1) for length in array.shape)
    elements = np.empty(array.size, [("length", ">i4"), ("value", array.dtype.newbyteorder(">"))])
    elements["length"], elements["value"] = array.itemsize, array.ravel()
    return header + bounds + elements.tobytes()
