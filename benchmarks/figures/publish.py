"""Puts saved results into performance.md, and draws performance.svg. Other tables stay as they are."""

import argparse
import fileinput
import sys
from pathlib import Path

import chart
from measurements import MEASUREMENTS
from results import Run, read_runs, workloads
from tables import section


def replace_section(page: str, run: Run) -> str:
    opening, closing = f"<!-- {run.measurement} -->", f"<!-- /{run.measurement} -->"
    if opening not in page or closing not in page:
        raise ValueError(f"the page has no {opening} and {closing}")
    body = section(run, MEASUREMENTS[run.measurement].tables)
    return f"{page[: page.index(opening)]}{opening}\n{body}\n{page[page.index(closing) :]}"


def publish(runs: dict[str, Run], docs: Path) -> None:
    page = (docs / "performance.md").read_text()
    for run in runs.values():
        if run.records or run.text:
            page = replace_section(page, run)
    (docs / "performance.md").write_text(page)
    if "gpu" in runs and (shown := [w for w in workloads(runs["gpu"]) if "main" in w.groups]):
        machine = next(r["machine"] for r in runs["gpu"].records if "machine" in r)
        (docs / "performance.svg").write_text(chart.svg(shown, machine))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", help="from record.py; a later result replaces an earlier one")
    parser.add_argument(
        "--docs", type=Path, default=Path(__file__).parents[2] / "docs", help="the page's folder"
    )
    options = parser.parse_args()
    try:
        with fileinput.input(options.files) as lines:
            publish(read_runs(lines), options.docs)
    except (OSError, ValueError) as error:
        sys.exit(f"publish.py: {error}")


if __name__ == "__main__":
    main()
