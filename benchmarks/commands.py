"""Time predict, train and evaluate on small and large inputs, and measure how training scales.

    python -m benchmarks.commands [--data ../shared/data] [--only commands|scaling] [--pictures N]

Every command runs in a process of its own, as a user starts it, so start-up is included.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2

from benchmarks.data import DATA
from gesture_hri.sources.directories import list_entries
from gesture_hri.sources.pictures import list_images, read_picture
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.vision.detector import Detector

ROOT = Path(__file__).resolve().parents[1]
DEFAULT_IMAGE_COUNT = 10_000

# The child reports its own peak, because getrusage would include that of its parent.
_MEASURED_PROGRAM = """
import sys, time
from gesture_hri.cli.main import main
status = main()
print(time.process_time(), open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
sys.exit(status)
"""


class ResourceUsage(NamedTuple):
    """Wall time, CPU time and peak resident memory of one run."""

    seconds: float
    cpu_seconds: float
    megabytes: float


class JobResult(NamedTuple):
    """One command on one input."""

    job: str
    frame_count: int
    usage: ResourceUsage


def measure_command(*arguments: object) -> ResourceUsage:
    """Run gesture-hri with `arguments` in a new process."""
    command = [sys.executable, "-c", _MEASURED_PROGRAM, *map(str, arguments)]
    start = time.perf_counter()
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=False)
    seconds = time.perf_counter() - start
    if result.returncode:
        raise RuntimeError(f"gesture-hri {arguments} failed:\n{result.stderr}")
    cpu_seconds, kilobytes = map(float, result.stdout.split()[-2:])
    return ResourceUsage(seconds, cpu_seconds, kilobytes / 1024)


def time_commands(data: Path, scratch_directory: Path) -> Iterator[JobResult]:
    """Measure each of the three commands on a small and a large input."""
    frames, lab = data / "hagrid-frames/train", data / "lab/train"
    silhouettes = data / "silhouettes"
    sample_paths = list_images(frames / "ok")[:5]
    small_dataset = scratch_directory / "small"
    (small_dataset / "ok").mkdir(parents=True)
    for path in sample_paths:
        (small_dataset / "ok" / path.name).symlink_to(path)
    (video,) = (data / "clips/room").glob("*.mp4")
    video_frame_count = int(cv2.VideoCapture(str(video)).get(cv2.CAP_PROP_FRAME_COUNT))
    model = ("-o", scratch_directory / "model.npz", "--overwrite")
    report = ("-o", scratch_directory)
    jobs = [
        ("predict: one image", 1, ["predict", sample_paths[0]]),
        ("predict: a directory of scenes", _count_images(lab), ["predict", lab]),
        ("predict: a video", video_frame_count, ["predict", video]),
        ("train: add a gesture", 5, ["train", small_dataset, "--base", "shipped", *model]),
        (
            "train: silhouettes",
            _count_images(silhouettes / "train"),
            ["train", silhouettes / "train", "--frontend", "silhouette", *model],
        ),
        ("evaluate: a model", 5, ["evaluate", small_dataset, "--model", "shipped", *report]),
        ("evaluate: cross-validate scenes", _count_images(lab), ["evaluate", lab, *report]),
    ]
    for job, count, arguments in jobs:
        yield JobResult(job, count, measure_command(*arguments))


def time_scaling(
    data: Path, scratch_directory: Path, max_image_count: int = DEFAULT_IMAGE_COUNT
) -> Iterator[tuple[JobResult, Path]]:
    """Train on `max_image_count` images and on a tenth of them; yield result and model path."""
    for count in (max_image_count // 10, max_image_count):
        directory = scratch_directory / f"crops-{count}"
        model = directory.with_suffix(".npz")
        _link_crops(data / "hagrid-crops", directory, count)
        usage = measure_command("train", directory, "-o", model)
        yield JobResult("train: hand crops", count, usage), model


def measure_classification_times(
    data: Path, models: Sequence[Path], round_count: int = 15
) -> list[float]:
    """Return each model's CPU seconds per hand, as the minimum over interleaved rounds."""
    detector = Detector("learned")
    paths = [p for d in list_entries(data / "hagrid-frames/train") for p in list_images(d)[:2]]
    hands = [
        hand for path in paths if (hand := detector.detect_image(read_picture(path)).main_hand)
    ]
    loaded = [load_model(path) for path in models]
    times: list[list[float]] = [[] for _ in models]
    for _ in range(round_count):
        for model, model_times in zip(loaded, times, strict=True):
            start = time.thread_time()
            for hand in hands:
                model.classify_hands([hand])
            model_times.append((time.thread_time() - start) / len(hands))
    return [min(model_times) for model_times in times]


def _link_crops(crops: Path, directory: Path, count: int) -> None:
    """Link `count` class-balanced images; beyond the data set's size, add mirrored copies."""
    gestures = [entry for entry in list_entries(crops) if entry.name != "no_gesture"]
    images = [list_images(entry) for entry in gestures if entry.is_dir()]
    interleaved = [path for paths in zip(*images, strict=False) for path in paths]
    candidates = ((path, mirrored) for mirrored in (False, True) for path in interleaved)
    if count > 2 * len(interleaved):
        raise ValueError(f"{crops} gives at most {2 * len(interleaved)} images")
    for index, (path, mirrored) in enumerate(islice(candidates, count)):
        target = directory / path.parent.name / f"{index}.jpg"
        target.parent.mkdir(parents=True, exist_ok=True)
        if mirrored:
            cv2.imwrite(str(target), cv2.flip(read_picture(path), 1))
        else:
            target.symlink_to(path)


def _count_images(directory: Path) -> int:
    return sum(len(list_images(label)) for label in list_entries(directory))


def _print_row(row: JobResult) -> None:
    seconds, cpu, megabytes = row.usage
    print(
        f"| {row.job} | {row.frame_count:,} | {seconds:.1f} | {cpu:.1f} | {megabytes:.0f} |",
        flush=True,
    )


def print_report(
    data: Path = DATA, only: str | None = None, max_image_count: int = DEFAULT_IMAGE_COUNT
) -> None:
    """Print the results as a Markdown table."""
    data = data.resolve()
    print("| Job | Frames | Seconds | CPU seconds | Peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch_directory:
        if only != "scaling":
            for row in time_commands(data, Path(scratch_directory)):
                _print_row(row)
        if only != "commands":
            (small, _), (large, model) = time_scaling(
                data, Path(scratch_directory), max_image_count
            )
            _print_row(small)
            _print_row(large)
            trained, bundled = measure_classification_times(data, [model, shipped_model()])
            ratio = large.usage.seconds / small.usage.seconds
            print(
                f"\nTen times the images take {ratio:.1f} times "
                f"as long. The larger model classifies a hand in {1000 * trained:.2f} ms, the "
                f"bundled one in {1000 * bundled:.2f} ms."
            )


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--only", choices=("commands", "scaling"))
    parser.add_argument(
        "--pictures", type=int, default=DEFAULT_IMAGE_COUNT, help="size of the larger training set"
    )
    arguments = parser.parse_args()
    print_report(arguments.data, arguments.only, arguments.pictures)


if __name__ == "__main__":
    main()
