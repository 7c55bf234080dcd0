"""Runs measurements from the repository's root, saves their results as they come, and prints their tables.

An option that is not listed here goes to each measurement's command.
"""

import argparse
import os
import platform
import re
import secrets
import shlex
import subprocess
import sys
import time
from pathlib import Path
from typing import TextIO

from measurements import MEASUREMENTS
from results import Run
from tables import section

CORES = len(os.sched_getaffinity(0))


def processor() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else platform.machine()}, {CORES} cores"


def record(name: str, settings: dict[str, object], others: list[str], out: TextIO) -> bool:
    words = MEASUREMENTS[name].command.split()
    command = [word.format_map(settings) for word in words] + others
    # The page shows the usual build folder, wherever this one was.
    shown = [word.format_map(settings | {"build": "build"}) for word in words] + others
    run = Run(name, shlex.join(shown), processor())
    began = time.monotonic()
    program = sys.executable if command[0] == "python3" else command[0]
    with subprocess.Popen([program, *command[1:]], stdout=subprocess.PIPE, text=True) as process:
        print(run.heading(), file=out, flush=True)
        for line in process.stdout or ():
            print(line.rstrip(), file=out, flush=True)
            run.add(line)
    print(f"## {name}: exit status {process.returncode} after {time.monotonic() - began:.0f} s\n")
    print(section(run, MEASUREMENTS[name].tables), end="\n\n", flush=True)
    return process.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("names", nargs="+", type=str.lower, choices=MEASUREMENTS)
    parser.add_argument("--build", default="build", help="Meson's build folder (build)")
    parser.add_argument("--out", type=Path, default=Path("results.txt"), help="is appended to (results.txt)")
    parser.add_argument(
        "--seed", type=int, default=secrets.randbelow(10**6), help="of the sweeps (a fresh one)"
    )
    parser.add_argument("--threads", type=int, default=CORES, help="of cpu and cpu-sweep (all cores)")
    options, others = parser.parse_known_args()
    passed = True
    for name in options.names:
        try:
            with options.out.open("a") as out:
                passed &= record(name, vars(options), others, out)
        except OSError as error:
            print(f"{name}: {error}", file=sys.stderr)
            passed = False
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
