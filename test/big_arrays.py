"""Reads millions of numbers from the server without a Python object for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from psycopg import Connection

DTYPE_OF_OID = {20: ">i8", 21: ">i2", 23: ">i4", 700: ">f4", 701: ">f8"}


def fetch_array(db: Connection[Any], query: str, *parameters: object) -> NDArray[Any]:
    """The one array, without NULLs, that the query returns."""
    [(data,)] = db.execute(f"SELECT array_send(({query}))", parameters or None, binary=True)
    dimensions, _, oid = np.frombuffer(data, ">i4", count=3)
    shape = np.frombuffer(data, ">i4", count=2 * dimensions, offset=12)[::2]
    cell = [("size", ">i4"), ("value", DTYPE_OF_OID[oid])]
    values = np.frombuffer(data, cell, offset=12 + 8 * dimensions)["value"]
    return values.astype(values.dtype.newbyteorder("=")).reshape(shape if dimensions else 0)
