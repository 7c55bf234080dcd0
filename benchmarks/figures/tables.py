"""Markdown for each kind of measurement."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import geometric_mean

from results import Run, Workload, workloads

PEERS = {"eager": "eager", "compile": "torch.compile", "jax": "JAX", "cupy": "CuPy", "numpy": "NumPy"}

# A title, a group of workloads, and the peers whose best kerf is held against.
Comparison = tuple[str, str, Sequence[str]]
GPU_COMPARISONS: list[Comparison] = [
    ("PyTorch eager", "main", ["eager"]),
    ("torch.compile or JAX", "main", ["compile", "jax"]),
    ("torch.compile or JAX", "skipping", ["compile", "jax"]),
    ("CuPy", "main", ["cupy"]),
    ("any peer", "main", list(PEERS)),
    ("torch.compile", "conditions", ["compile"]),
    ("PyTorch eager", "window", ["eager"]),
    ("PyTorch eager", "compaction", ["eager"]),
]
CPU_COMPARISONS: list[Comparison] = [
    ("any peer", group, list(PEERS)) for group in ("main", "core", "conditions", "window", "count")
]


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (heading, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(heading), *lines[1:]]) if len(lines) > 1 else ""


def figure(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 99.95 else f"{value:.1f}" if value >= 9.995 else f"{value:.2f}"


def _over_limit(results: list[Workload]) -> str:
    rows = []
    for group in ("main", "core", "conditions", "window", "count"):
        if ratios := {w.name: w.over_limit for w in results if group in w.groups}:
            mean, worst = geometric_mean(ratios.values()), max(ratios, key=ratios.__getitem__)
            rows.append([f"{group} ({len(ratios)})", f"{mean:.3f}", f"{ratios[worst]:.2f}, {worst}"])
    return table(["group", "over the limit, geometric mean", "worst"], rows)


def _speedups(results: list[Workload], comparisons: list[Comparison]) -> str:
    rows = []
    for title, group, peers in comparisons:
        best = [(w, min((w.peers[p] for p in peers if p in w.peers), default=None)) for w in results]
        if timed := [(w, us) for w, us in best if us and group in w.groups]:
            least, name = min((us / w.us, w.name) for w, us in timed)
            mean = geometric_mean(us / w.us for w, us in timed)
            allowed = geometric_mean(us / w.limit_us for w, us in timed)
            rows.append(
                [f"{group} ({len(timed)})", title, figure(mean), figure(allowed), f"{least:.2f}, {name}"]
            )
    return table(["group", "against the best of", "times as fast", "the limit allows", "least"], rows)


def _times(results: list[Workload]) -> str:
    peers = [p for p in PEERS if any(p in w.peers for w in results)]
    rows = [
        [w.name, *map(figure, (w.us, w.limit_us, w.over_limit, *(w.peers.get(p) for p in peers)))]
        for w in results
    ]
    return table(["microseconds", "kerf", "limit", "over", *(PEERS[p] for p in peers)], rows)


def _compared(results: list[Workload], comparisons: list[Comparison]) -> list[str]:
    return [_over_limit(results), _speedups(results, comparisons), _times(results)]


def gpu_workloads(run: Run) -> list[str]:
    return _compared(workloads(run), GPU_COMPARISONS)


def small_workloads(run: Run) -> list[str]:
    rows = ([w.name, figure(w.us), figure(w.peers.get("eager"))] for w in workloads(run))
    return [table(["microseconds", "kerf, from C", "eager, from Python"], rows)]


def cpu_workloads(run: Run) -> list[str]:
    return _compared(workloads(run), CPU_COMPARISONS)


def cached_workloads(run: Run) -> list[str]:
    """Taking off the overhead leaves noise, so a peer's time is raised to the limit where it falls below."""
    results = [
        replace(w, peers={p: max(us, w.limit_us) for p, us in w.peers.items()}) for w in workloads(run)
    ]
    return _compared(results, CPU_COMPARISONS[:1])


def sweep(run: Run) -> list[str]:
    def row(title: str, ratios: list[float]) -> list[object]:
        shares = [f"{sum(r <= bound for r in ratios) / len(ratios):.1%}" for bound in (1.25, 2, 4)]
        return [title, len(ratios), figure(geometric_mean(ratios)), *shares, figure(max(ratios))]

    results = workloads(run)
    kinds = {"all": results} | {
        k: [w for w in results if w.kernel == k] for k in sorted({w.kernel for w in results})
    }
    heading = [
        "kernel",
        "cases",
        "over the limit, geometric mean",
        "within 1.25",
        "within 2",
        "within 4",
        "worst",
    ]
    worst = sorted(results, key=lambda w: -w.over_limit)[:3]
    return [
        table(heading, (row(k, [w.over_limit for w in some]) for k, some in kinds.items() if some)),
        *(f'{figure(w.over_limit)} times the limit: `kerf bench --case "{w.program}"`' for w in worst),
    ]


def verbatim(run: Run) -> list[str]:
    return ["\n".join(run.text).strip()]


def section(run: Run, tables: Callable[[Run], list[str]]) -> str:
    """The command, the hardware, the tables and any failures."""
    software = dict.fromkeys(r[key] for r in run.records for key in ("machine", "version") if key in r)
    failures = [
        f"- {r['workload']}, {r.get('peer', 'kerf')}: {r['error']}" for r in run.records if "error" in r
    ]
    parts = [f"`{run.command}`", "; ".join([f"Host: {run.processor}", *software]) + ".", *tables(run)]
    if failures:
        parts.append("\n".join([f"{len(failures)} failed:", "", *failures[:8]]))
    return "\n\n".join(filter(None, parts))
