"""The stages from shards to TFLite files. Each skips the work whose result already exists."""

import logging
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import torch

from tools.networks.dataset import Dataset
from tools.networks.device import DEVICE
from tools.networks.image_bank import ImageBank
from tools.networks.labeling import Labeler, Labels
from tools.networks.network import Network, calibrate_ranges
from tools.networks.shards import Shard, save_arrays
from tools.networks.teachers import FULL, LITE, PALM_DETECTOR, load_teacher, read_teachers
from tools.networks.tflite_reader import read_tflite
from tools.networks.tflite_writer import write_tflite
from tools.networks.training import DETECTOR, LANDMARKS, TASKS, Task, Trainer, train_round
from tools.networks.validation import measure_landmarks

logger = logging.getLogger(__name__)


def configure_logging() -> None:
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")


class Pipeline:
    """Keeps shards, labels and checkpoints below `work_directory`.

    Round 0 trains on labels from MediaPipe's proposals. Round 1 adds labels from the proposals of
    round 0's detector, which supply missed hands and its own false positives.
    """

    def __init__(self, teacher_wheel: Path, work_directory: Path) -> None:
        self.work_directory = work_directory
        self.shard_directory = work_directory / "shards"
        self.teachers = read_teachers(teacher_wheel)

    def list_shards(self) -> list[Path]:
        return sorted(self.shard_directory.glob("*.npz"))

    def get_label_path(self, shard_path: Path, round_index: int) -> Path:
        return self.work_directory / f"labels-{round_index}" / shard_path.name

    def load_trainer(self, task: Task) -> Trainer:
        return Trainer(task, read_tflite(self.teachers[LITE]), self.work_directory / "checkpoints")

    def load_network(self, task: Task) -> Network:
        """Return the network of `task` as last saved, ready for inference."""
        return Network(self.load_trainer(task).network.export_graph()).to(DEVICE)

    def label_shards(self, round_index: int) -> None:
        teacher, screener, detector = (
            load_teacher(self.teachers[name]) for name in (FULL, LITE, PALM_DETECTOR)
        )
        detector = self.load_network(DETECTOR) if round_index else detector
        for shard_path in self.list_shards():
            if (label_path := self.get_label_path(shard_path, round_index)).exists():
                continue
            shard = Shard.load(shard_path)
            if shard.source.is_cropped and round_index:
                continue
            labeler = Labeler(teacher, screener, ImageBank(shard.encoded_images))
            if shard.source.is_cropped:
                labels = labeler.label_images(labeler.propose_crop_windows)
            elif round_index:
                known = self.load_labels(shard_path, round_index - 1)
                labels = labeler.label_images(
                    partial(labeler.propose_detector_windows, detector, known)
                )
            else:
                labels = labeler.label_images(partial(labeler.propose_palm_windows, detector))
            arrays = {name: values.cpu().numpy() for name, values in labels._asdict().items()}
            save_arrays(label_path, arrays)
            logger.info("labeled %s", label_path)

    def load_labels(self, shard_path: Path, round_index: int) -> Labels:
        """Return a shard's proposals of all rounds up to `round_index`, side by side."""
        rounds: list[Labels] = []
        for index in range(round_index + 1):
            if index and shard_path.name.startswith("crops"):
                rounds.append(Labels(*map(torch.zeros_like, rounds[0])))
                continue
            with np.load(self.get_label_path(shard_path, index)) as arrays:
                rounds.append(Labels(*(torch.from_numpy(arrays[name]) for name in Labels._fields)))
        return Labels(*(torch.cat(values, 1).to(DEVICE) for values in zip(*rounds, strict=True)))

    def load_dataset(self, round_index: int) -> Dataset:
        paths = self.list_shards()
        labels = zip(*(self.load_labels(path, round_index) for path in paths), strict=True)
        verifier = self.load_network(LANDMARKS) if round_index else None
        shards = [Shard.load(path) for path in paths]
        dataset = Dataset(shards, Labels(*map(torch.cat, labels)), verifier)
        logger.info("loaded %s", dataset.format_summary())
        return dataset

    def train_task(self, task: Task, round_index: int, duration_s: float) -> None:
        # Only here, since cuDNN would benchmark each of labeling's many batch sizes anew.
        torch.backends.cudnn.benchmark = True
        if (trainer := self.load_trainer(task)).progress < round_index + 1:
            dataset = self.load_dataset(round_index)
            train_round(trainer, dataset, round_index, duration_s)
            if task == LANDMARKS and len(dataset.validation_hands):
                logger.info(
                    "%s: %s", task.name, measure_landmarks(self.load_network(task), dataset)
                )

    def train_tasks(self, round_index: int, duration_s: float) -> None:
        """Train all tasks at once, in a process each: one alone cannot keep a GPU busy."""
        torch.cuda.empty_cache()
        train_task = partial(self.train_task, round_index=round_index, duration_s=duration_s)
        with ProcessPoolExecutor(len(TASKS), get_context("spawn"), configure_logging) as executor:
            list(executor.map(train_task, TASKS))

    def export_networks(self, output_directory: Path, is_quantized: bool) -> None:
        output_directory.mkdir(parents=True, exist_ok=True)
        dataset = self.load_dataset(0) if is_quantized else None
        for task in TASKS:
            graph, ranges = self.load_trainer(task).network.export_graph(), None
            if dataset:
                ranges = calibrate_ranges(graph, task.make_batch(dataset, 128)[0])
            path = output_directory / f"{task.name}.tflite"
            path.write_bytes(write_tflite(graph, task.input_size, ranges))
            logger.info("wrote %s", path)
