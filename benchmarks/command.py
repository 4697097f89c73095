"""The command line of a benchmark with selectable parts."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import cv2
from threadpoolctl import threadpool_limits

from benchmarks.report import BenchmarkRun
from gesture_hri.errors import GestureError


def run_parts(name: str, parts: Mapping[str, Sequence[Callable[[BenchmarkRun], None]]]) -> None:
    """Run the experiments of the parts named on the command line, on one thread."""
    parser = argparse.ArgumentParser(prog=f"python -m benchmarks.{name}")
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(parts)}; default all")
    parser.add_argument("--plots", type=Path, default=Path("build") / name)
    parser.add_argument("--quick", action="store_true", help="one trial of each experiment")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(parts)}")
    run = BenchmarkRun(arguments.plots, arguments.quick)
    cv2.setNumThreads(1)
    try:
        with threadpool_limits(1):
            for part in arguments.parts or parts:
                for experiment in parts[part]:
                    experiment(run)
    except (GestureError, OSError) as error:
        parser.exit(1, f"{error}\n")
