"""Tables and plots for the benchmarks."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

Curves = Mapping[str, Sequence[float]]


@dataclass(frozen=True)
class BenchmarkRun:
    """Options of a benchmark run. `quick` limits repetitions to one, as a smoke test."""

    plot_directory: Path
    quick: bool

    def get_repeat_count(self, full: int) -> int:
        return 1 if self.quick else full

    def measure_cpu_time(self, job: Callable[[], object], repeats: int) -> float:
        """Return the median CPU time of `job` in seconds."""
        times = []
        for _ in range(self.get_repeat_count(repeats)):
            start = time.process_time()
            job()
            times.append(time.process_time() - start)
        return float(np.median(times))

    def save_plot(
        self,
        name: str,
        panels: Mapping[str, tuple[Sequence[int], Curves]],
        axes_names: tuple[str, str],
        scale: str = "linear",
    ) -> None:
        """Save panels side by side; a curve whose name ends in "published" is dashed."""
        figure = Figure(figsize=(4.2 * len(panels), 3.8), constrained_layout=True)
        row = figure.subplots(1, len(panels), squeeze=False)[0]
        for axes, (title, (steps, curves)) in zip(row, panels.items(), strict=True):
            families = list(dict.fromkeys(label.split(",")[0] for label in curves))
            for label, values in curves.items():
                style = "x--" if label.endswith("published") else "o-"
                color = f"C{families.index(label.split(',')[0])}"
                axes.plot(steps, values, style, color=color, label=label, markersize=4)
            axes.set(xlabel=axes_names[0], ylabel=axes_names[1], xscale=scale, yscale=scale)
            axes.set_title(title, fontsize=10)
            axes.grid(alpha=0.3)
            axes.legend(fontsize=7, ncol=3, loc="upper center", bbox_to_anchor=(0.5, -0.2))
        self.plot_directory.mkdir(parents=True, exist_ok=True)
        figure.savefig(self.plot_directory / f"{name}.png", dpi=80)


def print_table(title: str, columns: Sequence[object], rows: Curves, form: str = ".3f") -> None:
    """Print a Markdown table."""
    lines = [["", *map(str, columns)], ["---"] * (len(columns) + 1)]
    lines += [[name, *(format(value, form) for value in values)] for name, values in rows.items()]
    print(f"\n{title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)
