"""NumPy, and CuPy, which follows it."""

import importlib
from collections.abc import Callable

import torch
from peer import Array, Peer, Spelling
from workload import Workload


class CopyTo(Spelling):
    def fill(self, x: Array, mask: Array, value: float) -> Array:
        return self.fill_(x.copy(), mask, value)

    def fill_(self, x: Array, mask: Array, value: float) -> Array:
        self.xp.copyto(x, x.dtype.type(value), where=mask)
        return x

    def bits(self, packed: Array) -> Array:
        return (
            self.xp.unpackbits(packed.ravel(), bitorder="little").view(bool).reshape(*packed.shape[:-1], -1)
        )


class NumPy(Peer):
    def __init__(self, device: str) -> None:
        name = "CuPy" if device == "cuda" else "NumPy"
        xp = importlib.import_module(name.lower())
        super().__init__(xp, device, f"{name} {xp.__version__}")

    def spell(self, workload: Workload) -> dict[str, Callable[..., Array]]:
        spellings = {"where": Spelling(self.xp)}
        if workload.expression.startswith(("fill", "tril")):
            spellings["copyto"] = CopyTo(self.xp)
        return {name: workload.function(spelling) for name, spelling in spellings.items()}

    def adopt(self, tensor: torch.Tensor) -> Array:
        """Neither library has bf16. f16 holds the benchmark's numbers exactly, and stands in."""
        tensor = tensor.half() if tensor.dtype == torch.bfloat16 else tensor
        return self.xp.from_dlpack(tensor) if self.device == "cuda" else tensor.numpy()

    def free_memory(self) -> None:
        self.xp.get_default_memory_pool().free_all_blocks()
        super().free_memory()
