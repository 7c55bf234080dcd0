"""Each contestant lives in a process of its own, so that a crash or a hang costs only one figure."""

import contextlib
import functools
import multiprocessing
from multiprocessing.connection import Connection
from typing import Any

from bridge import Bridge, Record, Setting
from workload import Workload

KERF = "kerf"
PATIENCE_SECONDS = 60  # for each workload


@functools.cache
def _contestant(setting: Setting, peer_class: str) -> Any:
    if peer_class == KERF:
        return Bridge(setting).open()
    # Imported late, so that kerf's process never loads PyTorch or its OpenMP runtime.
    from trial import Trial

    return Trial(setting, peer_class)


def _serve(pipe: Connection, setting: Setting, peer_class: str) -> None:
    while True:
        request = pipe.recv()
        try:
            contestant = _contestant(setting, peer_class)
            pipe.send((contestant.compile if isinstance(request, list) else contestant.measure)(request))
        except Exception as error:
            pipe.send({"error": f"{type(error).__name__}: {error}"[:500]})


class Worker:
    def __init__(self, setting: Setting, peer_class: str) -> None:
        self.identity = (setting, peer_class)
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, *self.identity), daemon=True)
        self.process.start()
        theirs.close()

    def stop(self) -> None:
        self.process.kill()
        self.process.join()

    def ask(self, request: Workload | list[Workload]) -> None:
        """Measures one workload, or compiles a list."""
        with contextlib.suppress(BrokenPipeError):  # answer() reports it
            self.pipe.send(request)

    def answer(self, workloads: int = 1) -> Record:
        try:
            arrived = self.pipe.poll(PATIENCE_SECONDS * workloads)
            record: Record = self.pipe.recv() if arrived else {"error": "the process hung"}
            # A failure of kerf's may have ruined its CUDA context, and its process is quick to start.
            if arrived and ("error" not in record or self.identity[1] != KERF):
                return record
        except (EOFError, ConnectionResetError):
            record = {"error": "the process died"}
        self.stop()
        self._start()
        return record
