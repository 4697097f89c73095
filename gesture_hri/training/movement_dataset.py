"""A directory per label, with one showing of a movement per clip or recorded trajectory."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby
from pathlib import Path

from gesture_hri.labels import NONE
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.movements import classify_movement
from gesture_hri.recognition.segmentation import find_longest_movement
from gesture_hri.sources.frames import FrameLocation, ReadOptions
from gesture_hri.sources.inputs import Source
from gesture_hri.text import format_listing
from gesture_hri.training.dataset import DataSet, DetectorProcessor, Example
from gesture_hri.training.recordings import parse_take_name, read_movement
from gesture_hri.vision.detector import Detector


class MovementDataSet(DataSet):
    """A `DataSet` whose samples are trajectories, one per source."""

    def __init__(
        self,
        directory: Path,
        frontend: str,
        *,
        sequence: bool = False,
        labels: Collection[str] | None = None,
    ) -> None:
        super().__init__(
            directory, frontend, sequence=sequence, labels=labels, take_suffix="movement"
        )
        self.sample_name = "movement"

    def get_empty_labels(self) -> list[str]:
        labels = super().get_empty_labels()
        return [label for label in labels if not any(map(_is_trajectory, self.sources[label]))]

    def find_examples(
        self, make_detector: Callable[[], Detector], options: ReadOptions, progress: bool = False
    ) -> list[Example]:
        """Return one example per source, located at its first frame."""
        sources = [source for group in self.sources.values() for source in group]
        examples = [
            self.make_example(FrameLocation(source), read_movement(source.path))
            for source in filter(_is_trajectory, sources)
        ]
        clips = [source for source in sources if not _is_trajectory(source)]
        frames = self.iterate_frames(
            clips, lambda: DetectorProcessor(make_detector()), options, progress
        )
        for _, clip in groupby(frames, lambda frame: frame[0].source):
            locations, detections = zip(*clip, strict=True)
            examples.append(self.make_example(locations[0], find_longest_movement(detections)))
        misses = [e.recording for e in examples if e.sample is None and e.label != NONE]
        self.warnings += format_listing("No movement found", list(dict.fromkeys(misses)))
        return examples


def predict_movement_labels(model: Model, examples: Sequence[Example]) -> list[str]:
    """Like `predict_labels`, but also try the parts of a trajectory, as the recognizer does."""
    return [
        NONE if e.sample is None else classify_movement(model, e.sample)[0].label for e in examples
    ]


def _is_trajectory(source: Source) -> bool:
    return source.path.suffix == ".json" and parse_take_name(source.path) is not None
