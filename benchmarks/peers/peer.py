"""What every peer provides, and the notation's functions as NumPy spells them."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from workload import Workload

Array = Any

DTYPES = {
    "bool": torch.bool,
    "bit": torch.uint8,
    "u8": torch.uint8,
    "i8": torch.int8,
    "i16": torch.int16,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}


def packed_shape(dtype: str, shape: tuple[int, ...]) -> tuple[int, ...]:
    """Peers hold bits as bytes."""
    return (*shape[:-1], shape[-1] // 8) if dtype == "bit" else shape


class Ranges:
    def __getitem__(self, index: Any) -> Any:
        return index


class Spelling:
    """One way to write the notation in a library. Position tensors have one value for each sample."""

    inf = math.inf
    ranges = Ranges()

    def __init__(self, xp: Any) -> None:
        self.xp = xp

    def _arange(self, count: int, dtype: Any = None) -> Array:
        return self.xp.arange(count, dtype=dtype)

    def _above(self, x: Array, diagonal: int) -> Array:
        return self._arange(x.shape[-1]) > self._arange(x.shape[-2])[:, None] + diagonal

    def _samples(self, x: Array) -> Array:
        return self._arange(x.shape[0])[:, None]

    def bits(self, packed: Array) -> Array:
        unpacked = (packed[..., None] & (1 << self._arange(8, self.xp.uint8))) != 0
        return unpacked.reshape(*packed.shape[:-1], -1)

    def index(self, x: Array, axis: int) -> Array:
        return self._arange(x.shape[axis], self.xp.int32).reshape(-1, *[1] * (x.ndim - 1 - axis))

    def perm(self, x: Array, *axes: int) -> Array:
        return x.transpose(axes)

    def copy(self, x: Array) -> Array:
        return x.copy(order="C")

    def assign(self, x: Array, index: Any, value: Array) -> Array:
        x[index] = value
        return x

    def flip(self, x: Array, *axes: int) -> Array:
        return self.copy(self.xp.flip(x, axes))

    def flip_(self, x: Array, *axes: int) -> Array:
        return self.assign(x, ..., self.flip(x, *axes))

    def where(self, mask: Array, a: Array, b: Array) -> Array:
        return self.xp.where(mask, a, b)

    def fill(self, x: Array, mask: Array, value: float) -> Array:
        return self.xp.where(mask, x.dtype.type(value), x)

    def fill_(self, x: Array, mask: Array, value: float) -> Array:
        return self.assign(x, ..., self.fill(x, mask, value))

    def tril(self, x: Array, diagonal: int, value: float) -> Array:
        return self.fill(x, self._above(x, diagonal), value)

    def tril_(self, x: Array, diagonal: int, value: float) -> Array:
        return self.fill_(x, self._above(x, diagonal), value)

    def pad(self, x: Array, mode: str, *amounts: int) -> Array:
        ends = {amounts[i]: amounts[i + 1 : i + 3] for i in range(0, len(amounts), 3)}
        return self._pad(x, [ends.get(axis, (0, 0)) for axis in range(x.ndim)], mode)

    def _pad(self, x: Array, ends: list[tuple[int, ...]], mode: str) -> Array:
        return self.xp.pad(x, ends, mode)

    def roll(self, x: Array, *amounts: int) -> Array:
        return self.xp.roll(x, amounts[1::2], amounts[::2])

    def crop(
        self, x: Array, axis: int, height: int, width: int, top: Array, left: Array, mirror: Array
    ) -> Array:
        if axis != 1:
            raise NotImplementedError("crop is spelled only for channels last")
        steps = self._arange(width)
        rows = top.reshape(-1, 1) + self._arange(height)
        columns = left.reshape(-1, 1) + self.xp.where(mirror.reshape(-1, 1), width - 1 - steps, steps)
        return x[self._samples(x)[:, None], rows[:, :, None], columns[:, None, :]]

    def reverse(self, x: Array, axis: int, lengths: Array) -> Array:
        steps, n = self._arange(x.shape[axis]), lengths.reshape(-1, 1)
        return x.swapaxes(1, axis)[self._samples(x), self.xp.where(steps < n, n - 1 - steps, steps)].swapaxes(
            1, axis
        )

    def _positions(self, x: Array, mode: str, axis: int, start: Array, values: Array) -> Array:
        positions = start.reshape(-1, 1) + self._arange(values.shape[axis])
        return positions % x.shape[axis] if mode == "wrap" else positions

    def update(self, x: Array, mode: str, axis: int, start: Array, values: Array) -> Array:
        index = (self._samples(x), *[slice(None)] * (axis - 1), self._positions(x, mode, axis, start, values))
        return self.assign(x, index, self.xp.moveaxis(values, axis, 1))

    def concat(self, axis: int, *parts: Array) -> Array:
        return self.xp.concatenate(parts, axis)

    def any(self, mask: Array, *axis: int) -> Array:
        return mask.any(*axis)

    def count(self, mask: Array, *axis: int) -> Array:
        return self.xp.count_nonzero(mask, *axis)

    def nonzero(self, mask: Array) -> Array:
        return self.xp.argwhere(mask)

    def mask_select(self, x: Array, mask: Array) -> Array:
        return x[mask]


class Peer:
    """A library under test. Its inputs arrive, and its results leave, as PyTorch tensors."""

    def __init__(self, xp: Any, device: str, version: str) -> None:
        self.xp = xp
        self.device = device
        self.version = version

    def spell(self, workload: Workload) -> dict[str, Callable[..., Array]]:
        """The workload's function in each spelling. The fastest counts."""
        raise NotImplementedError

    def compile(self, function: Callable[..., Array], arguments: list[Array]) -> None:
        self.wait(function(*arguments))

    def bind(
        self, function: Callable[..., Array], arguments: list[Array], written: int | None
    ) -> Callable[[], Array]:
        return functools.partial(function, *arguments)

    def adopt(self, tensor: torch.Tensor) -> Array:
        return tensor

    def export(self, result: Array) -> torch.Tensor:
        return torch.from_dlpack(self.xp.asarray(result))

    def wait(self, result: Array) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def free_memory(self) -> None:
        """Gives cached blocks back to the GPU, which many processes share."""
        torch.cuda.empty_cache()
