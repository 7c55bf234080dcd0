"""Checks a back end, by default the reference, against NumPy, and its scalars against exact rationals."""

import sys

import numpy as np
import numpy_cases
import scalar_cases
from binding import Kerf, argument_parser, same_bits


def main():
    parser = argument_parser(__doc__, "reference")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cases", type=int, default=400, help="of each kind")
    options = parser.parse_args()
    k = Kerf(options.library, options.backend)
    kinds = numpy_cases.KINDS + scalar_cases.KINDS * 10
    failures = 0
    for index, kind in enumerate(kinds):
        rng = np.random.default_rng([options.seed, index])
        for number in range(options.cases):
            with np.errstate(all="ignore"):
                found, expected = map(np.asarray, kind(k, rng))
            if not same_bits(found, expected):
                print(f"{kind.__name__}, case {number}: found\n{found!r}\nbut expected\n{expected!r}")
                failures += 1
                break
            k.clear()
    count = len(kinds) * options.cases
    print(f"{options.backend} against NumPy {np.__version__}: {count} cases, {failures} kinds failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
