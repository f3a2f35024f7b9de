"""The peers that compute on arrays: the same code in NumPy and, with its copies, in CuPy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from bench.model import SAMPLE_ELEMENTS, SAMPLE_ROWS, Array, Connection, Data, Job, Peer

# Takes numpy or cupy and the input's arrays; gives the answer's arrays.
Kernel = Callable[..., tuple[Any, ...]]


def dedup(xp: Any, a: Any) -> tuple[Any]:
    keys = a[:, 0] if a.ndim == 2 else a
    for channel in range(1, a.shape[1] if a.ndim == 2 else 0):
        keys = keys.astype("uint32") << 8 | a[:, channel].astype("uint32")
    firsts = xp.unique(keys, return_index=True)[1]
    result = xp.zeros_like(a)
    result[firsts] = a[firsts]
    return (result,)


def dedup_compact(xp: Any, a: Any) -> tuple[Any]:
    return (a[xp.sort(xp.unique(a, return_index=True)[1])],)


def top_k(k: int, last_group: int) -> Kernel:
    def kernel(xp: Any, ids: Any, scores: Any, groups: Any) -> tuple[Any, Any]:
        order = xp.flatnonzero(groups <= last_group)
        order = order[xp.argsort(-scores[order], kind="stable")]
        order = order[xp.argsort(groups[order], kind="stable")]
        in_order = groups[order]
        best = order[xp.arange(len(order)) - xp.searchsorted(in_order, in_order) < k]
        return groups[best], ids[best]

    return kernel


def binom(k: int) -> Kernel:
    def kernel(xp: Any, n: Any) -> tuple[Any]:
        return (xp.asarray([math.comb(each, k) for each in range(int(n.max()) + 1)])[n],)

    return kernel


def first_elements(result: Array) -> Array | str:
    start = result[:SAMPLE_ELEMENTS]
    return start.tobytes().hex() if result.dtype == np.uint8 else start


def first_groups(groups: Array, ids: Array) -> Array:
    return ids[: np.searchsorted(groups, SAMPLE_ROWS, "right")]


def numpy_and_cupy(kernel: Kernel, sample: Callable[..., Any]) -> tuple[Peer, Peer]:
    def prepare_numpy(data: Data, _: Connection) -> Job:
        arrays = list(data.arrays.values())
        size = len(arrays[0])
        # Only an answer that keeps its start when the input is cut short can be sliced.
        least = SAMPLE_ELEMENTS if sample is first_elements else size
        return Job(lambda n: sample(*kernel(np, *(a[:n] for a in arrays))), size, least)

    def prepare_cupy(data: Data, _: Connection) -> Job:
        import cupy

        def run(_: int) -> Any:
            answer = kernel(cupy, *map(cupy.asarray, data.arrays.values()))
            return sample(*map(cupy.asnumpy, answer))

        cupy.get_default_memory_pool().free_all_blocks()
        run(1)  # Compiles its kernels and fills its memory pool.
        return Job(run)

    return Peer("NumPy", prepare_numpy), Peer("CuPy", prepare_cupy, "host to host")


def prepare_device_copy(data: Data, _: Connection) -> Job:
    import cupy

    source = cupy.asarray(data.arrays["a"])
    target = source.copy()

    def run(_: int) -> None:
        target.data.copy_from_device(source.data, source.nbytes)
        cupy.cuda.Device().synchronize()

    run(1)
    return Job(run)


DEVICE_COPY = Peer("copy on the GPU", prepare_device_copy, is_floor=True)
