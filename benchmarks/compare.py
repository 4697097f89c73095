"""Accuracy, reach and speed beside MediaPipe: python -m benchmarks.compare [PART ...]."""

from benchmarks import accuracy, clips, commands, cpu, live, nodes, peer, teaching
from benchmarks.command import run_parts
from benchmarks.report import BenchmarkRun


def _compare_nodes(_: BenchmarkRun) -> None:
    print()
    nodes.print_report()
    for name in ("full", "full, one hand"):
        times = peer.run_mediapipe("time", clip="held", **peer.SETTINGS[name])
        print(f"MediaPipe {name}: {times['cpu']:.1f} ms of CPU, {times['wall']:.1f} ms per frame")


PARTS = {
    **accuracy.PARTS,
    "live": live.EXPERIMENTS,
    "teaching": teaching.EXPERIMENTS,
    "clips": clips.EXPERIMENTS,
    "cpu": cpu.EXPERIMENTS,
    "nodes": (_compare_nodes,),
    "commands": (lambda _: commands.print_report(),),
}

if __name__ == "__main__":
    run_parts("compare", PARTS)
