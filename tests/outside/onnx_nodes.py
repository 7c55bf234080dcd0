"""Runs the installed onnx package's node tests for each operator that kerf can express."""

import os
import sys
import warnings
from collections import Counter
from ctypes import c_int32
from functools import partial

import numpy as np
import onnx
from binding import (
    BOUNDARIES,
    DTYPES,
    ERROR_UNAVAILABLE,
    RELATIONS,
    Kerf,
    KerfError,
    Padding,
    Range,
    Tensor,
    argument_parser,
    listed,
    same_bits,
)
from onnx.backend.test.case.node import collect_testcases

EXIT_SKIPPED = 77


def slice_(k, x, starts, ends, axes=None, steps=None):
    ranges = [k.call(Range, "every", 1)] * x.ndim
    for i, axis in enumerate(range(len(starts)) if axes is None else axes):
        ranges[axis] = Range(starts[i], ends[i], 1 if steps is None else steps[i])
    return k.run("slice", x.dtype, x, *listed(Range, ranges))


def where(k, condition, x, y):
    return k.run("where", x.dtype, k.condition("if_mask", condition), k.value(x), k.value(y))


def compare(relation, k, a, b):
    return k.run("compare", bool, a, RELATIONS.index(relation), k.value(b))


def logic(name, k, *masks):
    return k.run("mask", bool, k.condition(name, *(k.condition("if_mask", mask) for mask in masks)))


def is_nan(k, x):
    return k.run("mask", bool, k.condition("if_nan", x))


def is_inf(k, x, detect_positive=1, detect_negative=1):
    assert detect_positive or detect_negative
    return k.run("mask", bool, k.condition("if_inf", x, detect_positive - detect_negative))


def trilu(k, x, diagonal=0, upper=1):
    return k.run("triu" if upper else "tril", x.dtype, x, int(diagonal), k.value(0))


def pad(k, x, pads, value=None, axes=None, mode=b"constant"):
    axes = range(x.ndim) if axes is None else axes
    paddings = [Padding(axis, pads[i], pads[len(axes) + i]) for i, axis in enumerate(axes)]
    fill = k.value(0 if value is None else value.item())
    return k.run("pad", x.dtype, x, *listed(Padding, paddings), BOUNDARIES.index(mode.decode()), fill)


def nonzero(k, x):
    return k.compact("nonzero", np.int64, k.condition("if", x, RELATIONS.index("ne"), k.value(0)), x.size).T


def compress(k, x, condition, axis=None):
    """The condition may be shorter than its axis."""
    if axis is None:
        x, axis = x.reshape(-1), 0
    leading = Tensor()
    k.check("view_narrow", leading, x, axis, 0, len(condition))
    shape = leading.shape[: x.ndim]
    mask = condition.reshape([-1] + [1] * (x.ndim - 1 - axis % x.ndim))
    shape[axis] = -1
    return k.compact("mask_select", x.dtype, leading, k.condition("if_mask", mask), x.size).reshape(shape)


def reverse_sequence(k, x, lengths, batch_axis=1, time_axis=0):
    return k.run("reverse_sequence", x.dtype, x, lengths, batch_axis, time_axis)


def tensor_scatter(k, cache, update, starts=None, axis=-2, mode=b"linear"):
    return k.update(cache, update, axis, "wrap" if mode == b"circular" else "skip", starts)


def transpose(k, x, perm=None):
    view = Tensor()
    k.check("view_permute", view, x, *listed(c_int32, perm or range(x.ndim)[::-1]))
    return k.run("copy", x.dtype, view)


OPERATORS = {
    "And": partial(logic, "and"),
    "Compress": compress,
    "Concat": lambda k, *parts, axis: k.concat(parts, axis),
    "Equal": partial(compare, "eq"),
    "Greater": partial(compare, "gt"),
    "GreaterOrEqual": partial(compare, "ge"),
    "IsInf": is_inf,
    "IsNaN": is_nan,
    "Less": partial(compare, "lt"),
    "LessOrEqual": partial(compare, "le"),
    "NonZero": nonzero,
    "Not": partial(logic, "not"),
    "Or": partial(logic, "or"),
    "Pad": pad,
    "ReverseSequence": reverse_sequence,
    "Slice": slice_,
    "TensorScatter": tensor_scatter,
    "Transpose": transpose,
    "Trilu": trilu,
    "Where": where,
    "Xor": partial(logic, "xor"),
}


def node_tests():
    """From the package's generators: since 1.23 it ships their output no more."""
    np.random.seed(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases(None)
    # An expanded test restates another operator's test in simpler operators.
    return [
        case
        for case in cases
        if "_expanded" not in case.name and case.model.graph.node[0].op_type in OPERATORS
    ]


def as_array(data):
    return onnx.numpy_helper.to_array(data) if isinstance(data, onnx.TensorProto) else np.asarray(data)


def outcome(k, case):
    (node,) = case.model.graph.node
    attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
    for inputs, (expected,) in case.data_sets:
        given = dict(zip(filter(None, node.input), map(as_array, inputs), strict=True))
        if any(array.dtype not in DTYPES for array in given.values()):
            return "left out"
        try:
            found = OPERATORS[node.op_type](k, *map(given.get, node.input), **attributes)
        except KerfError as error:
            print(error)
            return "failed"
        finally:
            k.clear()
        if not same_bits(found, as_array(expected)):
            return "failed"
    return "passed"


def main():
    options = argument_parser(__doc__, "cpu").parse_args()
    try:
        k = Kerf(options.library, options.backend)
    except KerfError as error:
        is_optional = error.status == ERROR_UNAVAILABLE and os.environ.get("KERF_REQUIRE_CUDA") != "1"
        print("SKIPPED" if is_optional else "FAILED", error)
        return EXIT_SKIPPED if is_optional else 1

    counts, untested = Counter(), set(OPERATORS)
    for case in node_tests():
        result = outcome(k, case)
        counts[result] += 1
        if result == "passed":
            untested.discard(case.model.graph.node[0].op_type)
        else:
            print(case.name, result, "for its dtype" * (result == "left out"))
    if untested:
        print("no test passed for", *sorted(untested))
    summary = ", ".join(f"{counts[result]} {result}" for result in ("passed", "failed", "left out"))
    print(f"onnx {onnx.__version__} on {options.backend}: {summary}")
    return 1 if counts["failed"] or untested else 0


if __name__ == "__main__":
    sys.exit(main())
