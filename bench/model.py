"""What a benchmark is made of: data, cases, peers, targets and results."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import psycopg
from numpy.typing import NDArray

Array = NDArray[Any]
Connection = psycopg.Connection[Any]
Random = np.random.Generator
Table = dict[str, Array]
Figure = Literal["wall_ms", "own_ms", "kernel_ms", "peak_mb"]

DEVICES = ("gpu", "cpu", "auto")

# Peers are checked on the start of an answer: left texts or groups, elements, or look-ups.
SAMPLE_ROWS = 32
SAMPLE_ELEMENTS = 20_000
SAMPLE_LOOKUPS = 8


@dataclass(frozen=True)
class Data:
    """The input of a case, as peers see it; load.py puts the same into the database."""

    tables: dict[str, Table] = field(default_factory=dict)
    arrays: Table = field(default_factory=dict)  # Becomes the one row of the table `arrays`.
    sql: str = ""  # Runs after loading.


@dataclass(frozen=True)
class Dataset:
    make: Callable[[int, Random], Data]
    size: int

    def scaled(self, scale: float) -> int:
        return max(10, round(self.size * scale))

    def generate(self, scale: float = 1) -> Data:
        return self.make(self.scaled(scale), np.random.default_rng(1))


@dataclass(frozen=True)
class Job:
    """A peer's work, ready to be timed.

    `run(n)` does the first n of `units` equal parts, at least `least` of them. It returns what the
    case's `sample` gives for the product, or None if the two do not compute the same thing.
    """

    run: Callable[[int], Any]
    units: int = 1
    least: int = 1
    overhead: Callable[[int], Any] | None = None  # Its time is subtracted.


@dataclass(frozen=True)
class Peer:
    name: str
    prepare: Callable[[Data, Connection], Job]
    note: str = ""
    is_floor: bool = False  # Less than the job: a limit to approach, not a rival.


@dataclass(frozen=True)
class AtMost:
    figure: Figure
    limit: float
    device: str = "gpu"


@dataclass(frozen=True)
class Faster:
    figure: Figure
    times: float
    than: str  # A peer of this case, or another case on the same device.
    device: str = "gpu"


@dataclass(frozen=True)
class Case:
    name: str
    title: str
    data: Dataset
    sql: str
    sample: str = "NULL"  # An aggregate over the rows of `sql`, to compare with the peers.
    peers: tuple[Peer, ...] = ()
    targets: tuple[AtMost | Faster, ...] = ()
    devices: tuple[str, ...] = ("gpu", "cpu")
    core_seconds: float = 0  # A guess at the CPU's work, to skip what would take too long.
    per_call: bool = False  # `sql` makes one call a row of its data; report the time of one.
    is_lookup: bool = False  # `sql` is a statement for each `l.text`; report the mean time.
    is_resident: bool = False  # Otherwise each run must do all the work.
    on_arrays: bool = True  # Then its own time leaves out the making of its arguments.
    cores: int | None = None  # For the server and the peers; by default all.
    parallel: bool = False  # Elsewhere a parallel array_agg would reorder the input, and so ties.
    settings: tuple[str, ...] = ()  # Each as name=value.
    # Scores the `sample`, and a peer's, which then need not agree.
    f1_of: Callable[[Data, Any], float] | None = None
    new_connections: bool = False  # Each timed run is the first statement of a connection.


@dataclass
class Result:
    case: str
    who: str  # A device, or a peer's name.
    wall_ms: float | None = None
    own_ms: float | None = None
    kernel_ms: float | None = None
    peak_mb: float | None = None
    second_run_ms: float | None = None  # It makes the arrays resident, unless they are already.
    runs: int = 0
    slice: float | None = None  # The share of the job that was run, if the time is scaled.
    rows: int | None = None
    checksum: str | None = None
    agrees: bool | None = None
    f1: float | None = None
    failed: bool = False
    note: str = ""
