"""The sizes, data and kinds of case that several lists use."""

from typing import Any

from bench import datasets, texts
from bench.model import Case, Dataset, Faster, Peer
from bench.sql_peers import FIRST_SCORES

K, M = 1_000, 1_000_000

names = datasets.linked(text=texts.names)


def planned(name: str, title: str, data: Dataset, sql: str, *peers: Peer, **more: Any) -> Case:
    """Plain SQL, under PostgreSQL's default settings."""
    more.setdefault("sample", FIRST_SCORES)
    settings = ("work_mem=4MB", "jit=on")
    return Case(name, title, data, sql, peers=peers, settings=settings, on_arrays=False, **more)


def within(times: float, other: str) -> tuple[Faster, ...]:
    return tuple(Faster("wall_ms", 1 / times, other, device) for device in ("gpu", "cpu"))
