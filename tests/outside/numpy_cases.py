"""Each kind of case returns kerf's result and NumPy's."""

import operator
from ctypes import c_int32, c_int64, c_void_p

import numpy as np
from binding import (
    ALL_AXES,
    BOUNDARIES,
    DTYPES,
    RELATIONS,
    Box,
    KerfError,
    Padding,
    Range,
    Tensor,
    Tolerance,
    listed,
)

REALS = [dtype for dtype in DTYPES if dtype.kind != "c"]
WILD = [-(2**63), -(2**63) + 1, -(2**32), 2**31, 2**32 + 1, 2**63 - 1]


def pick(rng, items):
    return items[rng.integers(len(items))]


def integer(rng, reach):
    return pick(rng, WILD) if rng.random() < 0.1 else int(rng.integers(-reach, reach + 1))


def shape_of(rng, least_rank=0, least_extent=0):
    extents = [extent for extent in (0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 7) if extent >= least_extent]
    return [pick(rng, extents) for _ in range(rng.integers(least_rank, 5))]


def axes_of(rng, rank):
    return [int(axis - rank * rng.integers(2)) for axis in rng.permutation(rank)[: rng.integers(rank + 1)]]


def array(rng, shape, dtype=None):
    """A permuted, stepped and reversed view, of any bits or of a few values that often tie."""
    dtype = pick(rng, DTYPES) if dtype is None else np.dtype(dtype)
    steps = [pick(rng, [1, 1, 1, -1, 2, -2]) for _ in shape]
    order = rng.permutation(len(shape))
    outer = [shape[axis] * abs(steps[axis]) for axis in order]
    if dtype.kind == "b" or rng.random() < 0.6:
        few = [0, 0, 1, 2, -1] if dtype.kind in "biu" else [0.0, -0.0, 1, 1.25, -2, np.inf, -np.inf, np.nan]
        base = np.array(rng.choice(few, outer)).astype(dtype)
    else:
        base = np.frombuffer(rng.bytes(int(np.prod(outer)) * dtype.itemsize), dtype).reshape(outer).copy()
    return base.transpose(np.argsort(order))[(*(slice(None, None, step) for step in steps), ...)]


def broadcasting(rng, shape, dtype):
    trailing = shape[rng.integers(len(shape) + 1) :] if rng.random() < 0.3 else shape
    return array(rng, [1 if rng.random() < 0.2 else extent for extent in trailing], dtype)


def widened(x):
    """Exactly, to a dtype that NumPy itself compares."""
    return x.astype(np.float64) if x.dtype.kind not in "biuc" else x


def term(k, rng, shape):
    """A condition, and the mask that it stands for."""
    kind = pick(rng, ["mask", "compare", "compare", "nan", "inf", "finite", "close"])
    dtype = pick(rng, {"mask": DTYPES[:9], "close": REALS}.get(kind, DTYPES))
    a, b = broadcasting(rng, shape, dtype), broadcasting(rng, shape, dtype)
    if kind == "mask":
        return k.condition("if_mask", a), a != 0
    if kind == "compare":
        relation = rng.integers(2 if dtype.kind == "c" else 6)
        return k.condition("if", a, relation, k.value(b)), getattr(operator, RELATIONS[relation])(
            widened(a), widened(b)
        )
    if kind == "close":
        tolerance = pick(rng, [0, 1e-5, 0.2, 0.25]), pick(rng, [0, 1e-8, 1]), rng.random() < 0.5
        close = np.isclose(a.astype(np.float64), b.astype(np.float64), *tolerance)
        return k.condition("if_close", a, k.value(b), Tolerance(*tolerance)), close
    either_sign = [0] if kind == "inf" else []
    return k.condition(f"if_{kind}", a, *either_sign), getattr(np, f"is{kind}")(widened(a))


def condition(k, rng, shape):
    c, mask = term(k, rng, shape)
    join = pick(rng, ["and", "or", "xor"])
    for _ in range(rng.integers(4)):
        other, other_mask = term(k, rng, shape)
        c, mask = k.condition(join, c, other), getattr(np, f"logical_{join}")(mask, other_mask)
    return (k.condition("not", c), np.asarray(~mask)) if rng.random() < 0.3 else (c, np.asarray(mask))


def where(k, rng):
    shape, dtype = shape_of(rng), pick(rng, DTYPES)
    c, mask = condition(k, rng, shape)
    a, b = broadcasting(rng, shape, dtype), broadcasting(rng, shape, dtype)
    return k.run("where", dtype, c, k.value(a), k.value(b)), np.where(mask, a, b)


def triangle(k, rng):
    x, name, diagonal = array(rng, shape_of(rng, 2)), pick(rng, ["tril", "triu"]), int(rng.integers(-8, 9))
    return k.run(name, x.dtype, x, diagonal, k.value(0)), getattr(np, name)(x, diagonal)


def sliding_window(k, rng):
    past = np.array([integer(rng, 6) for _ in range(3)]).reshape(3, 1, 1)
    size, out = abs(integer(rng, 6)) % 2**63, k.tensor(np.zeros((3, 4, 7), bool))
    k.check("mask", k.ctx, out, k.condition("if_sliding_window", k.value(past), size))
    row, column = np.indices((4, 7)).astype(object)
    return k.array(out), (row + past.astype(object) - size < column) & (column <= row + past.astype(object))


def ranges_of(rng, shape):
    return [(integer(rng, extent + 1), integer(rng, extent + 1), integer(rng, 3) or 1) for extent in shape]


def slices(ranges):
    # NumPy cannot negate the lowest step, and one above it selects the same.
    return (*(slice(start, stop, max(step, WILD[1])) for start, stop, step in ranges), ...)


def slice_(k, rng):
    x = array(rng, shape_of(rng))
    ranges = ranges_of(rng, x.shape[: rng.integers(x.ndim + 1)])
    return k.run("slice", x.dtype, x, *listed(Range, ranges)), x[slices(ranges)]


def interval(k, rng):
    x = np.arange(rng.integers(9))
    ((start, end, step),) = ranges_of(rng, x.shape)
    return k.run("slice", x.dtype, x, *listed(Range, [k.call(Range, "interval", start, end, step)])), x[
        start:end
    ][:: max(step, WILD[1])]


def overlapping_assignment(k, rng):
    x = array(rng, shape_of(rng, 1, 1))
    ranges = [(int(rng.integers(extent)), extent, int(rng.integers(1, 3))) for extent in x.shape]
    source = np.flip(x, axes_of(rng, x.ndim))[tuple(map(slice, x[slices(ranges)].shape))]
    expected, t = x.copy(), k.tensor(x)
    expected[slices(ranges)] = source
    k.check("slice_assign", k.ctx, t, *listed(Range, ranges), k.value(source))
    return k.array(t), expected


def flip(k, rng):
    x = array(rng, shape_of(rng, 1))
    axes = axes_of(rng, x.ndim)
    return k.run("flip", x.dtype, x, *listed(c_int32, axes)), np.flip(x, axes)


def reshape(k, rng):
    """kerf gives a view exactly when NumPy does."""
    x = array(rng, shape_of(rng, 1, 1))
    factors = [f for extent in x.shape for f in ([2, 2] if extent == 4 else [extent])]
    factors = rng.permutation(factors) if rng.random() < 0.2 else factors
    shape = [
        int(np.prod(part)) for part in np.split(factors, np.sort(rng.integers(len(factors) + 1, size=2)))
    ]
    view, expected = Tensor(), x.reshape(shape)
    try:
        k.check("view_reshape", view, x, len(shape), listed(c_int64, shape)[0])
    except KerfError:
        return False, np.shares_memory(x, expected)
    return k.array(view), expected


def bits(k, rng):
    """Packs a condition into the middle of some bytes."""
    c, mask = condition(k, rng, shape_of(rng))
    offset = int(rng.integers(70))
    around = rng.integers(2, size=(offset + mask.size + 32) // 32 * 32).astype(bool)
    memory, view = k.tensor(np.packbits(around, bitorder="little")), Tensor()
    k.check(
        "wrap_bits",
        k.ctx,
        view,
        c_void_p(memory.data),
        offset,
        mask.ndim,
        listed(c_int64, mask.shape)[0],
        None,
    )
    k.check("mask", k.ctx, view, c)
    around[offset : offset + mask.size] = mask.reshape(-1)
    return k.array(memory), np.packbits(around, bitorder="little")


def padded(x, axis, before, after, mode):
    """From np.pad of the indices, since it would quiet signalling NaNs in the data."""
    indices = np.pad(np.arange(1, x.shape[axis] + 1), (before, after), mode)
    return np.take(np.insert(x, 0, np.zeros((), x.dtype), axis), indices, axis)


def pad(k, rng):
    x, mode = array(rng, shape_of(rng, 1, 3)), pick(rng, BOUNDARIES[1:])
    paddings = [(axis, *map(int, rng.integers(-1, 9, 2))) for axis in axes_of(rng, x.ndim)]
    expected = x
    for axis, before, after in paddings:
        kept = np.take(expected, range(max(-before, 0), x.shape[axis] + min(after, 0)), axis)
        expected = padded(kept, axis, max(before, 0), max(after, 0), mode)
    return k.run("pad", x.dtype, x, *listed(Padding, paddings), BOUNDARIES.index(mode), k.value(0)), expected


def roll(k, rng):
    x = array(rng, shape_of(rng, 1))
    axes = axes_of(rng, x.ndim) or [0]
    shifts = [integer(rng, 9) for _ in axes]
    return k.run("roll", x.dtype, x, listed(c_int64, shifts)[0], *listed(c_int32, axes)), np.roll(
        x, shifts, axes
    )


def crop(k, rng):
    margin, mode = 20, pick(rng, BOUNDARIES[1:])
    x = array(rng, [3, *rng.integers(1, 6, 2), 2])
    (top, left), mirror = rng.integers(-10, 10, (2, 3)), array(rng, [3], bool)
    height, width = map(int, rng.integers(9, size=2))
    plane = padded(padded(x, 1, margin, margin, mode), 2, margin, margin, mode)
    boxes = [plane[i, margin + top[i] :, margin + left[i] :][:height, :width] for i in range(3)]
    expected = np.stack([box[:, ::-1] if flag else box for box, flag in zip(boxes, mirror, strict=True)])
    box = Box(1, 2, height, width, k.value(top), k.value(left), k.value(mirror))
    return k.run("crop", x.dtype, x, box, BOUNDARIES.index(mode), k.value(0)), expected


def dynamic_update(k, rng):
    cache, boundary = array(rng, [3, 2, 4]), pick(rng, ["skip", "wrap"])
    values = array(rng, [3, 2, rng.integers(7)], cache.dtype)
    starts, lengths = ([integer(rng, 7) for _ in range(3)] for _ in range(2))
    expected = cache.copy()
    for sample, (start, length) in enumerate(zip(starts, lengths, strict=True)):
        for i in range(min(length, values.shape[2])):
            if boundary == "wrap" or 0 <= start + i < 4:
                expected[sample, :, (start + i) % 4] = values[sample, :, i]
    return k.update(cache, values, 2, boundary, np.array(starts), np.array(lengths)), expected


def reverse_sequence(k, rng):
    x = array(rng, shape_of(rng, 2, 1))
    batch, time = map(int, rng.permutation(x.ndim)[:2])
    lengths, expected = np.array([integer(rng, 8) for _ in range(x.shape[batch])]), x.copy()
    for row, length in zip(np.moveaxis(expected, (batch, time), (0, 1)), lengths.clip(0), strict=True):
        row[:length] = row[:length][::-1].copy()
    return k.run("reverse_sequence", x.dtype, x, lengths, batch, time), expected


def concat(k, rng):
    shape, dtype = shape_of(rng, 1), pick(rng, DTYPES)
    axis = int(rng.integers(len(shape)))
    parts = [array(rng, [*shape[:axis], extent, *shape[axis + 1 :]], dtype) for extent in shape_of(rng, 1)]
    return k.concat(parts, axis), np.concatenate(parts, axis)


def reduction(k, rng):
    c, mask = condition(k, rng, shape_of(rng))
    name, function = pick(rng, [("any", np.any), ("all", np.all), ("count", np.sum)])
    axes = tuple(axes_of(rng, mask.ndim)) if rng.random() < 0.8 else None
    expected = np.asarray(function(mask, axes))
    return k.run(
        name, expected.dtype, c, *((None, ALL_AXES) if axes is None else listed(c_int32, axes))
    ), expected


def nonzero(k, rng):
    c, mask = condition(k, rng, shape_of(rng))
    capacity = rng.integers(mask.size + 2)
    return k.compact("nonzero", np.int64, c, capacity), np.argwhere(mask)[:capacity]


def mask_select(k, rng):
    x = array(rng, shape_of(rng))
    c, mask = condition(k, rng, x.shape)
    return k.compact("mask_select", x.dtype, x, c, x.size), x[np.broadcast_to(mask, x.shape)]


KINDS = [
    where,
    triangle,
    sliding_window,
    slice_,
    interval,
    overlapping_assignment,
    flip,
    reshape,
    bits,
    pad,
    roll,
    crop,
    dynamic_update,
    reverse_sequence,
    concat,
    reduction,
    nonzero,
    mask_select,
]
