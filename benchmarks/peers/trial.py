"""Compiles, checks and times one peer, in a process of its own."""

import contextlib
import functools
import importlib
import os
import traceback

import torch
from bridge import Bridge, Record, Setting
from peer import DTYPES, Array, Peer, packed_shape
from timing import Call, excess_microseconds, microseconds
from workload import Input, Workload


class Trial:
    def __init__(self, setting: Setting, peer_class: str) -> None:
        module, _, name = peer_class.partition(".")
        self.peer: Peer = getattr(importlib.import_module(module), name)(setting.backend)
        self.setting = setting
        self.bridge = Bridge(setting)
        self.spell = functools.cache(self.peer.spell)

    def _zeros(self, i: Input) -> torch.Tensor:
        return torch.zeros(packed_shape(i.dtype, i.shape), dtype=DTYPES[i.dtype], device=self.setting.backend)

    def _blank_arguments(self, workload: Workload) -> list[Array]:
        return [self.peer.adopt(self._zeros(i)) for i in workload.inputs]

    def _fetch(self, name: str, into: torch.Tensor) -> torch.Tensor:
        self.bridge.fetch(name, into.data_ptr(), into.nbytes)
        return into

    def _has_overhead(self, workload: Workload) -> bool:
        """In cache, the cost of a call from Python is taken off a peer's time."""
        return self.setting.scale == "cache" and "main" in workload.groups

    def compile(self, workloads: list[Workload]) -> Record:
        for workload in workloads + [w.tiny() for w in workloads if self._has_overhead(w)]:
            # A failure here comes back, and is reported, when the workload is measured.
            with contextlib.suppress(Exception):
                for function in self.spell(workload).values():
                    self.peer.compile(function, self._blank_arguments(workload))
            self._clean_up()
        return {}

    def _check(self, workload: Workload, call: Call) -> None:
        result = self.peer.export(call())
        if result.dtype == torch.float16 and any(i.dtype == "bf16" for i in workload.inputs):
            result = result.bfloat16()
        if not torch.equal(result, self._fetch("", result.new_empty(result.shape))):
            raise ValueError("the result differs from kerf's")

    def _checked_calls(self, workload: Workload) -> tuple[dict[str, Call], Record]:
        """The spellings that give kerf's result, each bound to a copy of kerf's data; and any failure."""
        calls, failure = {}, {}
        with contextlib.closing(self.bridge.open()):
            self.bridge.load(workload)
            for spelling, function in self.spell(workload).items():
                arguments = [self.peer.adopt(self._fetch(i.name, self._zeros(i))) for i in workload.inputs]
                calls[spelling] = self.peer.bind(function, arguments, workload.written)
            self.bridge.run()
            for spelling in list(calls):
                try:
                    self._check(workload, calls[spelling])
                except Exception as error:
                    failure["error"] = f"{spelling}: {error!r:.500}"
                    del calls[spelling]
        return calls, failure

    def _time(self, workload: Workload, spelling: str, call: Call) -> float:
        if not self._has_overhead(workload):
            return microseconds(call, self.peer.wait)
        tiny = workload.tiny()
        overhead = self.peer.bind(self.spell(tiny)[spelling], self._blank_arguments(tiny), tiny.written)
        return excess_microseconds(call, overhead, self.peer.wait)

    def _fastest(self, workload: Workload) -> Record:
        calls, record = self._checked_calls(workload)
        if times := {spelling: self._time(workload, spelling, call) for spelling, call in calls.items()}:
            record |= {"us": min(times.values()), "spellings": times, "version": self.peer.version}
        return record

    def measure(self, workload: Workload) -> Record:
        try:
            return self._fastest(workload)
        except NotImplementedError as reason:
            return {"skipped": str(reason)}
        finally:
            self._clean_up()

    def _clean_up(self) -> None:
        """A fault in a kernel ruins the process's CUDA context, so the process makes way for a new one."""
        if self.setting.backend == "cuda":
            try:
                torch.cuda.synchronize()
            except RuntimeError:
                traceback.print_exc()
                os._exit(1)
            self.peer.free_memory()
