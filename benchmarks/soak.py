"""Twenty minutes at 30 fps, then a camera ten times as fast: python -m benchmarks.soak"""

import argparse

import numpy as np

from benchmarks.nodes_probe import IntervalMetrics, run_nodes

INTERVAL_COUNT = 10
OVERLOAD_INTERVAL_COUNT = 3


def format_row(name: str, span: IntervalMetrics, seconds: float) -> str:
    median, p99 = np.percentile(span.latencies_ms, [50, 99])
    return (
        f"| {name} | {span.sent_count / seconds:.1f} | {span.label_count / seconds:.1f} "
        f"| {median:.1f} | {p99:.1f} | {sum(span.memory.values()):.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20.0, help="at 30 fps")
    parser.add_argument("--profile", action="store_true", help="use config/fastdds/camera.xml")
    arguments = parser.parse_args()
    seconds = 60 * arguments.minutes / INTERVAL_COUNT
    print("| Until | Frames/s | Labels/s | Median, ms | 99th percentile, ms | Memory, MB |")
    print("|---" * 6 + "|")
    with run_nodes((640, 480), arguments.profile) as probe:
        probe.enable_latency_measurement()
        probe.wait_for_label()
        initial_processes = dict(probe.supervisor.processes)
        for interval in range(1, INTERVAL_COUNT + 1):
            print(
                format_row(
                    f"{interval * seconds / 60:g} min", probe.publish_frames(seconds), seconds
                ),
                flush=True,
            )
        seconds = min(seconds, 20.0)
        for interval in range(1, OVERLOAD_INTERVAL_COUNT + 1):
            span = probe.publish_frames(seconds, rate=300)
            print(format_row(f"{interval * seconds:g} s at 300 fps", span, seconds), flush=True)
        if probe.supervisor.processes != initial_processes:
            raise SystemExit("a node died during the run")


if __name__ == "__main__":
    main()
