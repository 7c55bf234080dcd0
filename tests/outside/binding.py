"""Calls kerf on NumPy arrays, through ctypes."""

import argparse
import ctypes
from ctypes import Structure, c_bool, c_double, c_int32, c_int64, c_uint64, c_void_p

import ml_dtypes
import numpy as np

BACKENDS = ["reference", "cpu", "cuda"]
BOUNDARIES = ["skip", "constant", "edge", "reflect", "wrap"]
RELATIONS = ["eq", "ne", "lt", "le", "gt", "ge"]
ERROR_SCALAR = 4
ERROR_UNAVAILABLE = 7
ALL_AXES = -1

# In the order of kerf_dtype, which starts at 1.
DTYPES = [
    np.dtype(t)
    for t in [
        *("?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", ml_dtypes.bfloat16, "f4", "f8"),
        *(ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, "c8", "c16"),
    ]
]


class Tensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("bit_offset", c_int64),
        *((name, c_int32) for name in ("dtype", "device", "flags", "rank")),
        ("owner", c_void_p),
        ("shape", c_int64 * 12),
        ("strides", c_int64 * 12),
        ("reserved", c_uint64 * 3),
    )


class Value(Structure):
    _fields_ = (("opaque", c_uint64 * 3),)


class Condition(Structure):
    _fields_ = (("opaque", c_uint64 * 37),)


class Range(Structure):
    _fields_ = tuple((name, c_int64) for name in ("start", "stop", "step"))


class Padding(Structure):
    _fields_ = (("axis", c_int32), ("before", c_int64), ("after", c_int64))


class Tolerance(Structure):
    _fields_ = (("relative", c_double), ("absolute", c_double), ("equal_nan", c_bool))


class Update(Structure):
    _fields_ = (
        *((name, ctypes.POINTER(Tensor)) for name in ("x", "values")),
        *((name, c_int32) for name in ("axis", "boundary")),
        *((name, Value) for name in ("start", "length")),
    )


class Box(Structure):
    _fields_ = (
        *((name, c_int32) for name in ("height_axis", "width_axis")),
        *((name, c_int64) for name in ("height", "width")),
        *((name, Value) for name in ("top", "left", "mirror")),
    )


class KerfError(Exception):
    def __init__(self, status, message):
        super().__init__(message)
        self.status = status


def listed(ctype, items):
    """A C array and its length, as two arguments."""
    return (ctype * len(items))(*items), len(items)


def same_bits(a, b):
    return a.dtype == b.dtype and a.shape == b.shape and a.tobytes() == b.tobytes()


class Kerf:
    """A context. The tensors that it makes last until clear()."""

    def __init__(self, library, backend):
        self.library = ctypes.CDLL(library)
        self.library.kerf_last_error.restype = ctypes.c_char_p
        self.is_on_host = backend != "cuda"
        self.kept = []
        self.ctx = c_void_p()
        self.check("context_create", ctypes.byref(self.ctx), BACKENDS.index(backend), 0)

    def call(self, restype, name, *arguments):
        function = getattr(self.library, f"kerf_{name}")
        function.restype = restype
        return function(*map(self.convert, arguments))

    def convert(self, argument):
        if isinstance(argument, np.ndarray):
            argument = self.tensor(argument)
        if isinstance(argument, Tensor):
            return ctypes.byref(argument)
        # Linux passes an int in a whole 64-bit slot, so one type serves for both widths.
        return c_int64(argument) if isinstance(argument, int | np.integer) else argument

    def check(self, name, *arguments):
        if status := self.call(ctypes.c_int, name, *arguments):
            raise KerfError(status, self.library.kerf_last_error().decode())

    def tensor(self, array):
        """On the host this is the array's own memory, with its strides."""
        t = Tensor()
        array = array if self.is_on_host else array.copy()
        self.kept.append((t, array))
        described = (c_void_p(array.ctypes.data), DTYPES.index(array.dtype) + 1, array.ndim)
        shape = listed(c_int64, array.shape)[0]
        if self.is_on_host:
            strides = listed(c_int64, [stride // array.itemsize for stride in array.strides])[0]
            self.check("wrap", self.ctx, t, *described, shape, strides)
        else:
            self.check("from_host", self.ctx, t, *described, shape)
        return t

    def new(self, dtype):
        t = self.call(Tensor, "new", DTYPES.index(np.dtype(dtype)) + 1)
        self.kept.append((t, None))
        return t

    def array(self, t):
        array = np.empty(t.shape[: t.rank], DTYPES[t.dtype - 1])
        self.check("download", self.ctx, c_void_p(array.ctypes.data), t)
        return array

    def value(self, value):
        if value is None:
            return Value()
        if isinstance(value, np.ndarray | Tensor):
            return self.call(Value, "of", value)
        if isinstance(value, complex):
            return self.call(Value, "complex", c_double(value.real), c_double(value.imag))
        if isinstance(value, float):
            return self.call(Value, "float", c_double(value))
        return self.call(Value, "int" if value < 2**63 else "uint", value)

    def condition(self, name, *arguments):
        return self.call(Condition, name, *arguments)

    def run(self, name, dtype, *arguments):
        """Returns the result of an operation that has one destination."""
        out = self.new(dtype)
        self.check(name, self.ctx, out, *arguments)
        return self.array(out)

    def compact(self, name, dtype, *arguments):
        """Returns the rows that nonzero or mask_select found."""
        total = self.new(np.int64)
        return self.run(name, dtype, total, *arguments)[: self.array(total)]

    def update(self, x, values, axis, boundary, start, length=None):
        """Returns a copy of x after one dynamic update."""
        t = self.tensor(x.copy())
        tensors = ctypes.pointer(t), ctypes.pointer(self.tensor(values))
        update = Update(*tensors, axis, BOUNDARIES.index(boundary), self.value(start), self.value(length))
        self.check("dynamic_update", self.ctx, *listed(Update, [update]))
        return self.array(t)

    def concat(self, parts, axis):
        pointers = [ctypes.pointer(self.tensor(part)) for part in parts]
        return self.run("concat", parts[0].dtype, *listed(ctypes.POINTER(Tensor), pointers), axis)

    def clear(self):
        while self.kept:
            self.call(None, "release", self.kept.pop()[0])


def argument_parser(description, backend):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("library", help="the path of libkerf.so")
    parser.add_argument("--backend", type=str.lower, choices=BACKENDS, default=backend)
    return parser
