"""Runs kerf-calls, and adds a column to its table: the same calls through libtorch's C++ API."""

import argparse
import functools
import re
import subprocess
import sys
from pathlib import Path

import torch
import torch.utils.cpp_extension
from timing import microseconds
from torch_peer import Eager

# Calls that C++ makes for each one from Python, whose own cost is thereby spread thin.
REPEATS = 1000


def nanoseconds(peer: Eager, name: str, rows: int, columns: int) -> float:
    mask = (torch.arange(columns, device=peer.device) % 2 == 0).repeat(rows, 1)
    x = mask.float()
    tensors = (x, x.new_zeros(rows, columns + 2), mask, x.new_zeros(()), x.clone(), mask.clone())
    call = functools.partial(torch.ops.small_calls.repeat, name, REPEATS, *tensors)
    return float(microseconds(call, peer.wait) * 1e3 / REPEATS)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", type=str.lower, choices=["cpu", "cuda"])
    parser.add_argument("--build", type=Path, default=Path("build"), help="Meson's build folder (build)")
    options = parser.parse_args()
    program = options.build.resolve() / "benchmarks" / "kerf-calls"
    ours = subprocess.run([program, options.backend], stdout=subprocess.PIPE, text=True, check=False)
    if ours.returncode:
        print(ours.stdout)
        return ours.returncode
    try:
        source = str(Path(__file__).with_suffix(".cpp"))
        torch.utils.cpp_extension.load(
            "kerf_small_calls", source, extra_cflags=["-O2"], is_python_module=False
        )
    except Exception:
        print(ours.stdout)  # kerf's own figures are worth keeping
        raise
    torch.set_num_threads(1)
    peer = Eager(options.backend)
    for line in ours.stdout.splitlines():
        if row := re.match(r"\| (\w+) \| (\d+) x (\d+) \|", line):
            with torch.inference_mode():
                line += f" {nanoseconds(peer, row[1], int(row[2]), int(row[3])):.0f} |"
        elif line.startswith("|"):
            line += "---|" if line.startswith("|-") else f" libtorch {torch.__version__} |"
        print(line, flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
