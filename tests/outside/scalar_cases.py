"""The rules for scalars depart from NumPy's at the edges, so these cases state them in exact rationals."""

import math
import operator
from fractions import Fraction

import ml_dtypes
import numpy as np
from binding import ERROR_SCALAR, RELATIONS, KerfError
from numpy_cases import REALS, pick

REFUSED = "refused"


def is_integral(dtype):
    return dtype.kind in "biu"


def ends(dtype):
    if dtype.kind == "b":
        return 0, 1
    if is_integral(dtype):
        return int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    return -float(ml_dtypes.finfo(dtype).max), float(ml_dtypes.finfo(dtype).max)


def spacing(number, dtype):
    """Between the values of a float dtype near a finite number, as if it had no largest exponent."""
    info = ml_dtypes.finfo(dtype)
    exponent = abs(number).bit_length() if isinstance(number, int) else math.frexp(number)[1]
    return Fraction(2) ** (max(exponent - 1 if number else info.minexp, info.minexp) - info.nmant)


def rounded(number, dtype):
    """Once, to nearest even. None if that overflows."""
    step = spacing(number, dtype)
    result = round(Fraction(number) / step) * step
    return None if abs(result) > ends(dtype)[1] else math.copysign(result, number)


def neighbours(rng, dtype):
    """A finite value of the dtype, and those whose bits are next to it."""
    if dtype.kind == "b":
        return np.array([True, False])
    size = 2 ** (8 * dtype.itemsize)
    notable = np.array([*ends(dtype), 0, 1], dtype).view(f"u{dtype.itemsize}").tolist()
    while True:
        centre = (
            pick(rng, notable) if rng.random() < 0.5 else int.from_bytes(rng.bytes(dtype.itemsize), "little")
        )
        values = np.array([(centre + i) % size for i in (0, -2, -1, 1, 2)], f"u{dtype.itemsize}").view(dtype)
        if math.isfinite(values[0]):
            return values


def scalar_near(rng, element):
    """A Python int or float at, just off, or halfway from an element; or any other."""
    if rng.random() < 0.1:
        return pick(
            rng, [math.inf, -math.inf, math.nan, -0.0, 5e-324, -1e-50, 1e300, 2**64 - 1, -(2**63), 2.0**64]
        )
    value = int(element) if is_integral(element.dtype) else float(element)
    step = 1 if is_integral(element.dtype) else spacing(value, element.dtype)
    exact = Fraction(value) + step * Fraction(int(rng.integers(-2, 3)), 2)
    if rng.random() < 0.4 and -(2**63) + 1 <= exact <= 2**64 - 2:
        return round(exact) + int(rng.integers(-1, 2))
    nearest = float(max(min(exact, ends(np.dtype(float))[1]), ends(np.dtype(float))[0]))
    return pick(
        rng, [nearest, nearest, math.nextafter(nearest, -math.inf), math.nextafter(nearest, math.inf)]
    )


def stored(number, dtype):
    if is_integral(dtype):
        fits = math.isfinite(number) and number == int(number) and ends(dtype)[0] <= number <= ends(dtype)[1]
        return np.array(int(number), dtype) if fits else REFUSED
    value = rounded(number, dtype) if math.isfinite(number) else number
    if value is None or (math.isinf(value) and dtype == ml_dtypes.float8_e4m3fn):
        return REFUSED
    return np.array(value, dtype)


def stored_scalar(k, rng):
    dtype = pick(rng, REALS)
    number = scalar_near(rng, neighbours(rng, dtype)[0])
    out = k.tensor(np.zeros((), dtype))
    try:
        k.check("fill", k.ctx, out, k.value(number))
    except KerfError as error:
        return REFUSED if error.status == ERROR_SCALAR else str(error), stored(number, dtype)
    return k.array(out), stored(number, dtype)


def compared_scalar(k, rng):
    """Python compares its ints and floats with each other exactly."""
    dtype, relation = pick(rng, REALS), rng.integers(6)
    x = neighbours(rng, dtype)
    number = meaning = scalar_near(rng, x[0])
    if not is_integral(dtype) and math.isfinite(number):
        meaning = rounded(number, dtype) or number
    elements = map(int if is_integral(dtype) else float, x)
    expected = [getattr(operator, RELATIONS[relation])(element, meaning) for element in elements]
    return k.run("compare", bool, x, relation, k.value(number)), expected


KINDS = [stored_scalar, compared_scalar]
