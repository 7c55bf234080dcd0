"""Each table of docs/performance.md: the command that measures it, and how its output is shown."""

from collections.abc import Callable
from typing import NamedTuple

import tables
from results import Run


class Measurement(NamedTuple):
    command: str
    tables: Callable[[Run], list[str]]


PEERS = "python3 benchmarks/peers/run.py --build {build}"
BENCH = "{build}/tools/kerf bench --json -"
CALLS = "python3 benchmarks/peers/small_calls.py --build {build}"
PROGRAMS = "python3 benchmarks/peers/programs.py --build {build}"

MEASUREMENTS = {
    "gpu": Measurement(f"{PEERS} cuda --filter main,xgrammar,swap,window,count,small", tables.gpu_workloads),
    "gpu-huge": Measurement(f"{BENCH} --backend cuda --filter huge", tables.gpu_workloads),
    "gpu-sweep": Measurement(f"{BENCH} --backend cuda --sweep 500 --seed {{seed}}", tables.sweep),
    "gpu-small": Measurement(
        f"{PEERS} cuda --scale cache --filter window,count --peers eager", tables.small_workloads
    ),
    "gpu-calls": Measurement(f"{CALLS} cuda", tables.verbatim),
    "gpu-programs": Measurement(f"{PROGRAMS} cuda", tables.verbatim),
    "cpu": Measurement(
        f"{PEERS} cpu --threads {{threads}} --filter main,xgrammar,window,count", tables.cpu_workloads
    ),
    "cpu-cache": Measurement(f"{PEERS} cpu --scale cache", tables.cached_workloads),
    "cpu-scaling": Measurement(f"{BENCH} --backend cpu --scale full", tables.cpu_workloads),
    "cpu-sweep": Measurement(
        f"{BENCH} --backend cpu --threads {{threads}} --sweep 500 --seed {{seed}}", tables.sweep
    ),
    "cpu-calls": Measurement(f"{CALLS} cpu", tables.verbatim),
}
