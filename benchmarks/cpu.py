"""CPU time per frame and per still image beside MediaPipe Hands, decoding included."""

import tempfile
from collections.abc import Sequence
from itertools import islice

import cv2
import numpy as np
from matplotlib.figure import Figure

from benchmarks import peer
from benchmarks.conditions import shrink_into_frame
from benchmarks.data import CLIPS, DATA, list_recordings, read_frames
from benchmarks.report import BenchmarkRun, print_table
from gesture_hri.pipeline import Pipeline
from gesture_hri.results import Hand

PEERS = ("full", "lite, one hand")


def time_clip(pipeline: Pipeline, clip: str, is_in_control: bool = False) -> np.ndarray:
    """Return the columns of `peer.time_frames`, from decoding to labels.

    With `is_in_control`, the most prominent hand has priority, as while it drives.
    """
    hands: Sequence[Hand] = ()

    def detect_hands(frame: np.ndarray, timestamp: float) -> Sequence[Hand]:
        nonlocal hands
        priority_id = hands[0].id if hands and is_in_control else None
        detections = pipeline.detector.detect_frame(frame, timestamp, priority_id)
        hands = pipeline.stage.process_frame(detections).hands
        return hands

    rows = []
    for recording in list_recordings(clip):
        pipeline.reset()
        rows += peer.time_frames(islice(read_frames(recording), peer.MAX_FRAME_COUNT), detect_hands)
    return np.transpose(rows)


def report_clip_times(run: BenchmarkRun) -> None:
    pipeline, times, ratios, counts = Pipeline(), {}, {}, {}
    time_clip(pipeline, "mixed")  # Like MediaPipe, the networks are loaded before the timing.
    for clip in CLIPS:
        peers = [peer.run_mediapipe("time", clip=clip, **peer.SETTINGS[name]) for name in PEERS]
        cpu, _, has_hand = time_clip(pipeline, clip)
        in_control = time_clip(pipeline, clip, is_in_control=True)[0].mean()
        times[clip] = [cpu.mean(), *(p["cpu"] for p in peers), in_control, np.percentile(cpu, 99)]
        ratios[clip] = [each["cpu"] / cpu.mean() for each in peers]
        counts[clip] = [has_hand.sum(), *(each["hand_frame_count"] for each in peers), len(cpu)]
    columns = ("ours", *PEERS, "ours, a hand in control", "ours, 99th percentile")
    print_table("CPU time per frame, ms", columns, times, ".2f")
    print_table("MediaPipe's time over ours", PEERS, ratios, ".1f")
    print_table("Frames with a hand", ("ours", *PEERS, "all frames"), counts, ".0f")

    figure = Figure(figsize=(7, 3.4), constrained_layout=True)
    axes, positions = figure.subplots(), np.arange(len(CLIPS))
    for index, name in enumerate(("gesture_hri", *(f"MediaPipe {name}" for name in PEERS))):
        heights = [row[index] for row in times.values()]
        bars = axes.bar(positions + (index - 1) / 4, heights, 1 / 4, label=name)
        axes.bar_label(bars, fmt="%.1f", fontsize=7)
    axes.set(xticks=positions, xticklabels=CLIPS, ylabel="CPU time per frame, ms")
    figure.legend(loc="outside lower center", ncol=3, fontsize=8)
    run.plot_directory.mkdir(parents=True, exist_ok=True)
    figure.savefig(run.plot_directory / "cpu.png", dpi=90)


def report_still_times(_: BenchmarkRun) -> None:
    pipeline, rows = Pipeline(), {}
    paths = sorted((DATA / "hagrid-frames/test").glob("*/*"))[::8]
    room = [frame for _, frame in read_frames(list_recordings("room")[0])][::140]
    groups = {
        "a person gesturing": [
            shrink_into_frame(np.asarray(cv2.imread(str(p))), 720) for p in paths
        ],
        "a room, no gesture": [cv2.resize(frame, (1280, 720)) for frame in room],
    }
    for name, images in groups.items():
        with tempfile.TemporaryDirectory() as directory:
            for index, image in enumerate(images):
                cv2.imwrite(f"{directory}/{index}.jpg", image)
            pipeline.still(np.zeros_like(images[0]))  # Loads every network, as for MediaPipe.
            ours = peer.time_images(directory, lambda image, _: pipeline.still(image).hands)
            theirs = peer.run_mediapipe("detect", directory=directory)
        for owner, result in (("ours", ours), ("MediaPipe", theirs)):
            row = [result["cpu"], result["median_cpu"], 100 * result["recall"]]
            rows[f"{name} ({len(images)}), {owner}"] = row
    columns = ("mean", "median", "with a hand, %")
    print_table("CPU time per 720p still, ms", columns, rows, ".1f")


EXPERIMENTS = (report_clip_times, report_still_times)
