"""The C benchmark, loaded from a build folder, so that the peers get kerf's workloads, data and results."""

import ctypes
import itertools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from workload import Workload

BACKENDS = {"cpu": 1, "cuda": 2}
SCALES = {"full": 0, "sixteenth": 1, "cache": 2}

Record = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    build: Path
    backend: str
    scale: str
    threads: int


class Bridge:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.c = c = ctypes.CDLL(str(setting.build.resolve() / "benchmarks" / "libkerf-bridge.so"))
        for function in (c.bridge_workload, c.bridge_measure, c.fault_text):
            function.restype = ctypes.c_char_p
        for function in (c.bridge_open, c.bridge_load, c.bridge_run, c.bridge_fetch):
            function.restype = ctypes.c_bool
        c.bridge_fetch.argtypes = [ctypes.c_char_p, ctypes.c_void_p, ctypes.c_int64]

    def _checked(self, result: Any) -> Any:
        if not result:
            raise RuntimeError(self.c.fault_text().decode())
        return result

    def workloads(self, wanted: str) -> list[Workload]:
        scale = SCALES[self.setting.scale]
        lines = (self.c.bridge_workload(i, scale, wanted.encode()) for i in itertools.count())
        return [
            Workload.parse(line.decode())
            for line in itertools.takewhile(lambda b: b is not None, lines)
            if line
        ]

    def open(self) -> "Bridge":
        self._checked(self.c.bridge_open(BACKENDS[self.setting.backend], self.setting.threads))
        return self

    def close(self) -> None:
        """Gives all of kerf's memory back, since many processes share the device."""
        self.c.bridge_close()

    def measure(self, workload: Workload) -> Record:
        record: Record = json.loads(self._checked(self.c.bridge_measure(workload.line.encode())))
        return record

    def load(self, workload: Workload) -> None:
        self._checked(self.c.bridge_load(workload.line.partition(":")[2].encode()))

    def run(self) -> None:
        self._checked(self.c.bridge_run())

    def fetch(self, name: str, address: int, size: int) -> None:
        """Copies a variable of the loaded workload, or its result if the name is empty."""
        self._checked(self.c.bridge_fetch(name.encode(), address, size))
