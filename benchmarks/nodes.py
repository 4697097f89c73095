"""CPU, latency, memory and start-up of the three real nodes: python -m benchmarks.nodes"""

import argparse
from dataclasses import dataclass

import numpy as np

from benchmarks.nodes_probe import call_in_new_process, run_nodes
from gesture_hri.startup.config import CONSOLE

FRAME_SIZES = ((640, 480), (1280, 720), (1920, 1080))
# All of clips/held, once.
DEFAULT_DURATION_S = 12.0


@dataclass(frozen=True)
class NodeMetrics:
    """One run at 30 fps. `cpu_ms` is per node and per labeled frame."""

    cpu_ms: dict[str, float]
    labeled_fraction: float
    median_ms: float
    p99_ms: float
    memory_mb: float
    proportional_mb: float
    first_label_s: float

    @property
    def total_cpu_ms(self) -> float:
        return sum(self.cpu_ms.values())


def measure_nodes(
    size: tuple[int, int] = FRAME_SIZES[0],
    seconds: float = DEFAULT_DURATION_S,
    profile: bool = False,
    console: bool = False,
) -> NodeMetrics:
    """Start the nodes, play `seconds` to measure CPU time, and again to measure latency."""
    metrics: NodeMetrics = call_in_new_process(_measure_in_process, size, seconds, profile, console)
    return metrics


def measure_console_overhead(seconds: float = DEFAULT_DURATION_S) -> float:
    """Return the CPU time of a console with no viewer, as a fraction of the three nodes'."""
    metrics = measure_nodes(seconds=seconds, console=True)
    return metrics.cpu_ms[CONSOLE] / (metrics.total_cpu_ms - metrics.cpu_ms[CONSOLE])


def _measure_in_process(
    size: tuple[int, int], seconds: float, profile: bool, console: bool
) -> NodeMetrics:
    with run_nodes(size, profile, console) as probe:
        first_label = probe.wait_for_label()
        probe.publish_frames(2)
        cpu_interval = probe.publish_frames(seconds)
        probe.enable_latency_measurement()
        latency_interval = probe.publish_frames(seconds)
        proportional = probe.read_pss_megabytes()
    median, p99 = np.percentile(latency_interval.latencies_ms, [50, 99])
    cpu_ms = {
        node: 1000 * cpu_seconds / cpu_interval.label_count
        for node, cpu_seconds in cpu_interval.cpu.items()
    }
    memory = sum(latency_interval.memory.values())
    return NodeMetrics(
        cpu_ms,
        cpu_interval.label_count / cpu_interval.sent_count,
        median,
        p99,
        memory,
        proportional,
        first_label,
    )


def print_report(seconds: float = DEFAULT_DURATION_S) -> None:
    print(
        "| Frames | Camera's Fast DDS | Labelled | CPU per frame, ms (mapper + preprocessor + "
        "recognizer) | Median, ms | 99th percentile, ms | RSS (PSS), MB | First label, s |"
    )
    print("|---" * 8 + "|")
    for size in FRAME_SIZES:
        for profile in (False, True):
            run = measure_nodes(size, seconds, profile)
            parts = " + ".join(f"{cpu:.2f}" for cpu in run.cpu_ms.values())
            print(
                f"| {size[0]}×{size[1]} | {'camera.xml' if profile else 'default'} "
                f"| {run.labeled_fraction:.0%} | {run.total_cpu_ms:.2f} ({parts}) "
                f"| {run.median_ms:.1f} | {run.p99_ms:.1f} "
                f"| {run.memory_mb:.0f} ({run.proportional_mb:.0f}) | {run.first_label_s:.1f} |",
                flush=True,
            )
    overhead = measure_console_overhead(seconds)
    print(f"\nThe console with no viewer adds {overhead:.1%} to the nodes' CPU time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--seconds", type=float, default=DEFAULT_DURATION_S, help="duration of each measurement"
    )
    print_report(parser.parse_args().seconds)


if __name__ == "__main__":
    main()
