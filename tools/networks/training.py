"""The training loop, which runs for a given time and resumes from its checkpoints."""

import logging
import math
import random
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tools.networks import architectures, detector_task, landmark_task
from tools.networks.dataset import Dataset
from tools.networks.device import DEVICE, HAS_GPU
from tools.networks.graph import Graph
from tools.networks.network import Network
from tools.networks.optimizer import Optimizer

CHECKPOINT_INTERVAL_S = 30
PEAK_LEARNING_RATE = 4e-3
WARMUP_STEP_COUNT = 60
# These steps include compilation, so their time is not counted.
UNTIMED_STEP_COUNT = 3
# On a CPU, making a batch takes as long as training on it.
REPLAY_COUNT, REPLAY_CAPACITY = (0, 1) if HAS_GPU else (2, 200)
logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Task:
    """How to build and train one network; `name` is that of its files."""

    name: str
    build_graph: Callable[[Graph], Graph]
    make_batch: Callable[[Dataset, int], tuple[Tensor, Any]]
    compute_losses: Callable[[list[Tensor], Any], dict[str, Tensor]]
    input_size: int
    batch_size: int


DETECTOR = Task(
    "hand_detector",
    architectures.build_detector_graph,
    detector_task.make_detector_batch,
    detector_task.compute_detector_losses,
    detector_task.SIZE,
    2048 if HAS_GPU else 128,
)
LANDMARKS = Task(
    "hand_landmarks",
    architectures.build_landmark_graph,
    landmark_task.make_landmark_batch,
    landmark_task.compute_landmark_losses,
    landmark_task.SIZE,
    512 if HAS_GPU else 48,
)
TASKS = DETECTOR, LANDMARKS


class Trainer:
    """One network with its optimizer and checkpoint.

    Attributes:
        progress: Rounds of training completed, with a fraction for the current one.
    """

    def __init__(self, task: Task, teacher: Graph, checkpoint_directory: Path) -> None:
        self.task, self.path = task, checkpoint_directory / f"{task.name}.pt"
        self.network = Network(task.build_graph(teacher), has_batch_norms=True).to(DEVICE)
        self.progress = 0.0
        if self.path.exists():
            checkpoint = torch.load(self.path, map_location=DEVICE)
            self.network.load_state_dict(checkpoint["network"])
            self.progress = checkpoint["progress"]
        self.run_network = torch.compile(self.network, dynamic=False, disable=not HAS_GPU)
        self.optimizer = Optimizer(self.network.parameters())

    def compute_outputs(self, images: Tensor) -> list[Tensor]:
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HAS_GPU):
            return self.run_network(images.contiguous(memory_format=torch.channels_last))

    def save_checkpoint(self, progress: float) -> None:
        self.progress, temporary_path = progress, self.path.with_suffix(".partial")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        torch.save({"network": self.network.state_dict(), "progress": progress}, temporary_path)
        temporary_path.replace(self.path)


def iterate_batches(task: Task, dataset: Dataset) -> Iterator[tuple[Tensor, Any]]:
    """Yield new batches, each followed by REPLAY_COUNT recent ones."""
    recent_batches: deque[tuple[Tensor, Any]] = deque(maxlen=REPLAY_CAPACITY)
    while True:
        images, targets = task.make_batch(dataset, task.batch_size)
        yield images, targets
        recent_batches.append(((images * 255).round().byte(), targets))
        for images, targets in random.choices(recent_batches, k=REPLAY_COUNT):
            yield images / 255, targets


def train_round(trainer: Trainer, dataset: Dataset, round_index: int, duration_s: float) -> None:
    """Train for what remains of round `round_index`, whose learning rate decays to zero."""
    task, batches = trainer.task, iterate_batches(trainer.task, dataset)
    initial_fraction = fraction = max(0, trainer.progress - round_index)
    if not trainer.progress:
        trainer.network.initialize_batch_norms(next(batches)[0])
    step_count, start_time, checkpoint_time = 0, time.monotonic(), time.monotonic()
    history: list[Tensor] = []
    while fraction < 1:
        step_count += 1
        rate = PEAK_LEARNING_RATE * min(1, step_count / WARMUP_STEP_COUNT)
        rate *= math.cos(math.pi / 2 * fraction) ** 1.5
        images, targets = next(batches)
        losses = task.compute_losses(trainer.compute_outputs(images), targets)
        values = torch.stack(list(losses.values()))
        trainer.optimizer.update_parameters(values.sum(), rate)
        history.append(values.detach())
        now = time.monotonic()
        if step_count <= UNTIMED_STEP_COUNT:
            start_time = now
        fraction = min(1, initial_fraction + (now - start_time) / duration_s)
        if fraction == 1 or now > checkpoint_time + CHECKPOINT_INTERVAL_S:
            means = zip(losses, torch.stack(history).mean(0).tolist(), strict=True)
            summary = " ".join(f"{name}={mean:.3f}" for name, mean in means)
            image_count = step_count * task.batch_size
            logger.info("%s %.0f%%, %d images: %s", task.name, 100 * fraction, image_count, summary)
            history, checkpoint_time = [], now
            trainer.save_checkpoint(round_index + fraction)
