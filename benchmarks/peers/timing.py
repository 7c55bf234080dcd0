"""The method of machine_time in the C benchmark, for Python calls."""

import functools
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

BATCH_SECONDS = 0.01
BATCHES = 5

Call = Callable[[], Any]
Wait = Callable[[Any], None]


def _batch(call: Call, wait: Wait, calls: int) -> float:
    start = time.perf_counter()
    # A result is dropped before the next call, so that each one reuses the same memory, as kerf does.
    for _ in range(calls - 1):
        call()
    wait(call())
    return (time.perf_counter() - start) / calls


def _warm_batch(call: Call, wait: Wait, seconds: float) -> Callable[[], float]:
    calls = 1
    while (each := _batch(call, wait, calls)) * calls < seconds / 4 or calls == 1:
        calls *= 2
    return functools.partial(_batch, call, wait, math.ceil(seconds / each))


def microseconds(call: Call, wait: Wait) -> float:
    batch = _warm_batch(call, wait, BATCH_SECONDS)
    return 1e6 * statistics.median(batch() for _ in range(BATCHES))


def excess_microseconds(call: Call, baseline: Call, wait: Wait) -> float:
    """How much longer call takes. Short batches alternate, so that drift cancels."""
    batch, base = (_warm_batch(c, wait, BATCH_SECONDS / 10) for c in (call, baseline))
    return 1e6 * statistics.median(batch() - base() for _ in range(10 * BATCHES))
