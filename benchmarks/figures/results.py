"""A results file: for each measurement a heading in JSON, and then what its command printed."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

Record = dict[str, Any]


@dataclass
class Run:
    measurement: str
    command: str
    processor: str
    records: list[Record] = field(default_factory=list)
    text: list[str] = field(default_factory=list)

    def heading(self) -> str:
        return json.dumps(
            {"measurement": self.measurement, "command": self.command, "processor": self.processor}
        )

    def add(self, line: str) -> None:
        if line.startswith("{"):
            self.records.append(json.loads(line))
        else:
            self.text.append(line.rstrip())


def read_runs(lines: Iterable[str]) -> dict[str, Run]:
    """The last run of each measurement."""
    runs: list[Run] = []
    for line in lines:
        if line.startswith('{"measurement"'):
            runs.append(Run(**json.loads(line)))
        elif runs:
            runs[-1].add(line)
        else:
            raise ValueError("this is not a file that record.py wrote")
    return {run.measurement: run for run in runs}


@dataclass
class Workload:
    name: str
    groups: list[str]
    us: float
    limit_us: float
    kernel: str
    program: str
    peers: dict[str, float]

    @property
    def over_limit(self) -> float:
        return self.us / self.limit_us


def workloads(run: Run) -> list[Workload]:
    """Those that kerf completed."""
    found: dict[str, Workload] = {}
    for r in run.records:
        name = r["workload"]
        if "limit_us" in r:
            found[name] = Workload(
                name, r["groups"].split(), r["us"], r["limit_us"], r["kernel"], r["program"], {}
            )
        elif "us" in r and name in found:
            found[name].peers[r["peer"]] = r["us"]
    return list(found.values())
