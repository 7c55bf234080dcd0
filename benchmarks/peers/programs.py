"""Times the three programs of docs/examples beside the same jobs in PyTorch, on the data that they save.

Each spelling must first give the program's own results at the small size. Prints Markdown.
"""

import argparse
import functools
import itertools
import math
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace

import torch
from peer import DTYPES, packed_shape
from timing import Call, Wait, microseconds
from torch_peer import Eager, Where

Tensors = SimpleNamespace
Results = dict[str, torch.Tensor]
# A job takes the tensors and one of its spellings, and returns the results that it does not write in place.
Job = Callable[[Tensors, str], Results]


def decode(t: Tensors, spelling: str) -> Results:
    layers, batch, heads, capacity, size = t.key_cache.shape
    write = Where(t.logits.device.type)
    position = t.positions.long().view(batch, 1, 1, 1)
    age = position - write.index(t.mask, 3)
    mask = write.fill(torch.zeros_like(t.mask), (age < 0) | (age >= capacity // 2), -math.inf)
    first_rows = torch.arange(0, batch * heads * capacity, capacity, device=position.device)
    rows = (first_rows.view(batch, heads, 1, 1) + position).view(-1)
    for layer in range(layers):
        for cache, new in ((t.key_cache[layer], t.keys[layer]), (t.value_cache[layer], t.values[layer])):
            if spelling == "scatter":
                cache.scatter_(2, position.expand_as(new), new)
            else:
                cache.view(-1, size).index_copy_(0, rows, new.view(-1, size))
    banned = ~write.bits(t.allowed) | (t.logits < t.thresholds)
    return {"mask": mask, "scores": write.fill(t.logits, banned, -math.inf)}


def erased(t: Tensors) -> torch.Tensor:
    steps = torch.arange(t.out.shape[-1], device=t.out.device)
    rows = (steps[:, None] >= t.erase_top) & (steps[:, None] < t.erase_bottom)
    return rows & ((steps >= t.erase_left) & (steps < t.erase_right))


def augment(t: Tensors, spelling: str) -> Results:
    count, _, side, _ = t.out.shape
    write = Where(t.out.device.type)
    if spelling == "index":
        crops = write.perm(write.crop(t.images, 1, side, side, t.top, t.left, t.mirror), 0, 3, 1, 2)
    else:
        windows = t.images.unfold(1, side, 1).unfold(2, side, 1)
        crops = windows[torch.arange(count, device=t.out.device), t.top, t.left]
        crops = torch.where(t.mirror.view(-1, 1, 1, 1), crops.flip(3), crops)
    write.fill_(t.out.copy_(crops), erased(t), 0)
    return {}


def sequences(t: Tensors, spelling: str) -> Results:
    count, time, features = t.x.shape
    steps = torch.arange(time, device=t.x.device)
    t.x.masked_fill_((steps[:, None] >= t.band_start) & (steps[:, None] < t.band_end), 0)
    mirrored = (t.lengths[:, None] - 1) - steps
    sources = torch.where(mirrored >= 0, mirrored, steps)
    if spelling == "gather":
        result = t.x.gather(1, sources[..., None].expand_as(t.x))
    else:
        rows = sources + torch.arange(0, count * time, time, device=t.x.device)[:, None]
        result = t.x.view(-1, features).index_select(0, rows.view(-1)).view_as(t.x)
    return {"reversed": result, "last": result[:, :1].clone()}


JOBS: dict[Job, tuple[str, ...]] = {
    decode: ("scatter", "index_copy"),
    augment: ("index", "unfold"),
    sequences: ("gather", "index_select"),
}


def augment_limit(t: Tensors, sector: int, wait: Wait) -> float:
    """The sectors that the crop reads and writes, and those that the erasing writes, over the copy rate."""
    side, steps = t.out.shape[-1], torch.arange(t.images.shape[1], device=t.out.device)
    rows, columns = ((steps >= s[:, None]) & (steps < s[:, None] + side) for s in (t.top, t.left))
    read = (rows[:, :, None, None] & columns[:, None, :, None]).expand_as(t.images).reshape(-1, sector)
    boxes = erased(t).expand_as(t.out).reshape(-1, sector)
    touched, whole = int(boxes.any(1).sum()), int(boxes.all(1).sum())
    moved = t.out.nbytes + sector * (int(read.any(1).sum()) + touched + (touched - whole))
    to, source = torch.ones(2, 1 << 30, dtype=torch.uint8, device=t.out.device)
    return float(moved / (2 * source.nbytes) * microseconds(lambda: to.copy_(source), wait))


def load(folder: Path, suffix: str, device: str) -> Tensors:
    tensors = {}
    for path in folder.glob(f"*.{suffix}"):
        heading, _, data = path.read_bytes().partition(b"\n")
        dtype, *extents = heading.decode().split()
        shape = packed_shape(dtype, tuple(map(int, extents)))
        tensors[path.stem] = tensor = torch.zeros(shape, dtype=DTYPES[dtype], device=device)
        if data:
            tensor.copy_(torch.frombuffer(bytearray(data), dtype=tensor.dtype).view(shape))
    return Tensors(**tensors)


def captured(call: Call) -> Call:
    graph = torch.cuda.CUDAGraph()
    call()  # loads the kernels, and uploads the scalars
    torch.cuda.synchronize()
    with torch.cuda.graph(graph):
        results = call()

    def replay() -> object:
        graph.replay()
        return results

    return replay


def stepper(job: Job, t: Tensors, spelling: str, in_graph: bool) -> Call:
    schedule = itertools.cycle(t.schedule) if job is decode else None
    call: Call = functools.partial(job, t, spelling)
    if schedule:
        t.positions.copy_(t.schedule[0])  # what capturing writes, the first step writes again
    call = captured(call) if in_graph else call

    def step() -> object:
        if schedule:
            t.positions.copy_(next(schedule))
        return call()

    return step


def check(job: Job, folder: Path, device: str, spelling: str, in_graph: bool) -> None:
    t = load(folder, "in", device)
    step = stepper(job, t, spelling, in_graph)
    results = [step() for _ in (t.schedule if job is decode else range(1))][-1]
    for name, expected in vars(load(folder, "out", device)).items():
        if not torch.equal((vars(t) | results)[name], expected):
            raise ValueError(f"{spelling} gives another {name} than kerf")


def measure(job: Job, build: Path, device: str) -> list[str]:
    """The table's cells: kerf, eager, eager in a graph, and the limit."""
    wait = Eager(device).wait
    command = [str(build.resolve() / "docs" / "examples" / job.__name__), device, "--save"]
    modes = (False, True) if device == "cuda" else (False,)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.check_output([*command, folder])
        for spelling, in_graph in itertools.product(JOBS[job], modes):
            check(job, Path(folder), device, spelling, in_graph)
        ours = float(subprocess.check_output([*command, folder, "--full"]).split()[0])
        t = load(Path(folder), "in", device)
    cells = [f"{ours:.1f}", "", "", ""]
    for in_graph in modes:
        theirs = min(microseconds(stepper(job, t, spelling, in_graph), wait) for spelling in JOBS[job])
        cells[1 + in_graph] = f"{theirs:.1f} ({theirs / ours:.2f} times kerf's)"
    if job is augment:
        limit = augment_limit(t, 32 if device == "cuda" else 64, wait)
        cells[3] = f"{limit:.1f} (kerf takes {ours / limit:.2f} times this)"
    return cells


def main() -> int:
    names = {job.__name__: job for job in JOBS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", type=str.lower, choices=["cpu", "cuda"])
    parser.add_argument("--build", type=Path, default=Path("build"), help="Meson's build folder (build)")
    parser.add_argument("--only", type=str.lower, nargs="+", choices=names, default=list(names))
    options = parser.parse_args()
    print(f"{Eager(options.backend).describe()}.\n")
    print(
        "| microseconds a step | kerf | eager | eager in a graph | limit |\n|---|---|---|---|---|", flush=True
    )
    failed = False
    for name in options.only:
        try:
            cells = measure(names[name], options.build, options.backend)
        except Exception:
            traceback.print_exc()
            cells, failed = ["failed", "", "", ""], True
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        torch.cuda.empty_cache()
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
