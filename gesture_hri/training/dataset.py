"""A directory per label, and the hands or people detected in it. Images are never kept."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.labels import NONE
from gesture_hri.results import Detections
from gesture_hri.sources.bags import is_bag
from gesture_hri.sources.directories import list_entries
from gesture_hri.sources.frames import FrameLocation, ReadOptions
from gesture_hri.sources.inputs import Source, SourceKind, find_sources
from gesture_hri.sources.scan import BatchProcessor, FrameProcessor
from gesture_hri.text import format_listing
from gesture_hri.training.recordings import normalize_label, parse_take_name
from gesture_hri.vision.detector import Detector
from gesture_hri.vision.frontends import get_frontend_spec

# Of the files that the commands write beside the label directories.
OUTPUT_SUFFIXES = (".npz", ".yaml", ".json")
# In the file name of a recorded arm pose, instead of the front end.
PEOPLE_TAKE = "people"


@dataclass(frozen=True, eq=False)
class Example[Sample]:
    """One labeled frame.

    Attributes:
        label: The name of its label directory.
        recording: Frames of one recording are too similar to test each other.
        location: The frame's source and index.
        sample: The `Hand` or `Person` that the label refers to, or None if none was detected.
    """

    label: str
    recording: Path
    location: FrameLocation
    sample: Sample | None


class DetectorProcessor:
    """A `Detector` as a `FrameProcessor`."""

    def __init__(self, detector: Detector) -> None:
        self._detector = detector

    def still(self, image: np.ndarray) -> Detections:
        return self._detector.detect_image(image)

    def stream(self, frame: np.ndarray, time: float) -> Detections:
        return self._detector.detect_frame(frame, time)

    def reset(self) -> None:
        self._detector.reset()


class DataSet:
    """The sources below each label directory that suit a front end.

    Args:
        directory: The parent of the label directories.
        frontend: One of `FRONTENDS`.
        sequence: Track each directory's images as one video.
        people: The samples are people instead of hands.
        labels: The only labels to read; None reads all.
        take_suffix: The last word in the names of the takes to read, if not the default.

    Attributes:
        sources: The sources by label. Remove a label to leave it unread.
        warnings: Lines that count and name what was left out; complete after reading.
    """

    def __init__(
        self,
        directory: Path,
        frontend: str,
        *,
        sequence: bool = False,
        people: bool = False,
        labels: Collection[str] | None = None,
        take_suffix: str = "",
    ) -> None:
        self.directory = directory
        self.sources: dict[str, list[Source]] = {}
        self.sample_name = "person" if people else "hand"
        self._frontend, self._people = frontend, people
        self._take_suffix = take_suffix or (PEOPLE_TAKE if people else frontend)
        self._origins: dict[Path, tuple[str, Path]] = {}
        self._other_takes: list[Path] = []
        label_directories = list_label_directories(directory)
        for entry in label_directories:
            if labels is None or normalize_label(entry.name) in labels:
                self._add_label(entry, sequence)
        others = set(list_entries(directory)).difference(label_directories)
        unlabeled = sorted(entry for entry in others if entry.suffix not in OUTPUT_SUFFIXES)
        self.warnings = format_listing("Ignored, not in a label directory", unlabeled)
        self.warnings += format_listing(
            "Ignored, as recorded for another front end", self._other_takes
        )

    def get_empty_labels(self) -> list[str]:
        """Return the labels whose directories hold no image, video or bag."""
        return [
            label
            for label, sources in self.sources.items()
            if all(source.kind is SourceKind.OTHER for source in sources)
        ]

    def check_not_empty(self) -> None:
        """Raise GestureError, before anything is read, if there is no label or an empty one."""
        if not self.sources:
            raise GestureError(
                f"{self.directory} has no label directories; put the images, videos or bags of "
                f"each gesture in {self.directory / 'LABEL'}/"
            )
        if empty := self.get_empty_labels():
            raise GestureError(
                f"{self.directory / empty[0]} is empty: it has no image, video or bag for the "
                f"{self._frontend} front end; add some (JPEG, PNG, MP4...) or remove the directory"
            )

    def check_samples(self, samples: Mapping[str, Sequence[Any]]) -> None:
        """Raise GestureError if a label has no sample and would be missing from the model."""
        for label in self.sources:
            if label not in samples and label != NONE:
                could_be_silhouettes = (
                    not (samples or self._people)
                    and get_frontend_spec(self._frontend).has_landmarks
                )
                hint = " (silhouettes need --frontend silhouette)" if could_be_silhouettes else ""
                raise GestureError(
                    f"no {self.sample_name} was found in {self.directory / label}; add readable "
                    f"files that show the whole {self.sample_name}, or remove the directory{hint}"
                )

    def find_examples(
        self, make_detector: Callable[[], Detector], options: ReadOptions, progress: bool = False
    ) -> list[Example]:
        """Return one example per frame, with the frame's most prominent hand or person."""
        results = self.process_frames(
            lambda: DetectorProcessor(make_detector()),
            lambda found: next(iter(found.people if self._people else found.hands), None),
            options,
            progress,
        )
        return [example for example, _ in results]

    def process_frames[Result](
        self,
        make_processor: Callable[[], FrameProcessor[Result]],
        get_sample: Callable[[Result], Any],
        options: ReadOptions,
        progress: bool,
    ) -> list[tuple[Example, Result]]:
        """Return each frame's example and the processor's result, which must have a `fault`."""
        sources = [source for group in self.sources.values() for source in group]
        results = [
            (self.make_example(location, get_sample(result)), result)
            for location, result in self.iterate_frames(sources, make_processor, options, progress)
        ]
        misses = _describe_misses(pair for pair in results if pair[0].label != NONE)
        self.warnings += format_listing(f"No {self.sample_name} found", list(misses))
        return results

    def iterate_frames[Result](
        self,
        sources: Sequence[Source],
        make_processor: Callable[[], FrameProcessor[Result]],
        options: ReadOptions,
        progress: bool,
    ) -> Iterator[tuple[FrameLocation, Result]]:
        """Yield the processor's result for each frame, then add what was unread to `warnings`."""
        parallel = get_frontend_spec(self._frontend).has_landmarks
        batch = BatchProcessor(
            sources, make_processor, options, parallel=parallel, progress=progress
        )
        yield from batch
        self.warnings += batch.get_warnings()

    def make_example(self, location: FrameLocation, sample: Any) -> Example:
        """Return an example with the label and recording of the location's source."""
        return Example(*self._origins[location.source.path], location, sample)

    def _add_label(self, directory: Path, sequence: bool) -> None:
        label = normalize_label(directory.name)
        sources = self.sources.setdefault(label, [])
        other_take_count = len(self._other_takes)
        for source in find_sources(directory, sequence=sequence):
            recording = source.path
            take = parse_take_name(source.path)
            if take and take.frontend != self._take_suffix:
                self._other_takes.append(source.path)
                continue
            if source.kind is SourceKind.IMAGE:
                if take:
                    recording = source.path.with_name(f"take{take.number:03}")
                    source = replace(source, upright=True)
                elif source.path.parent != directory:
                    recording = source.path.parent
            sources.append(source)
            self._origins[source.path] = label, recording
        if not sources and len(self._other_takes) > other_take_count:
            del self.sources[label]


def list_label_directories(directory: Path) -> list[Path]:
    """Return the subdirectories of a data set, each named after a label."""
    if not directory.exists():
        raise GestureError(f"there is no directory {directory}")
    if not directory.is_dir() or is_bag(directory):
        raise GestureError(f"{directory} is one recording, with no label; put it in DATA/LABEL/")
    return [entry for entry in list_entries(directory) if entry.is_dir() and not is_bag(entry)]


def group_samples_by_label[Sample](examples: Iterable[Example[Sample]]) -> dict[str, list[Sample]]:
    """Return the trainer's input; a label without any sample is absent."""
    samples: dict[str, list[Sample]] = {}
    for example in examples:
        if example.sample is not None:
            samples.setdefault(example.label, []).append(example.sample)
    return samples


def _describe_misses(results: Iterable[tuple[Example, Any]]) -> Iterator[str]:
    """Name each image without a sample, and the frames without one of each video or bag."""
    for path, group in groupby(results, lambda pair: pair[0].location.path):
        frames = list(group)
        missed = [example.location.index for example, _ in frames if example.sample is None]
        if missed:
            counts = f"{len(missed)} of {len(frames)} frames ({_format_ranges(missed)})"
            faults = dict.fromkeys(str(result.fault) for _, result in frames if result.fault)
            yield ": ".join(
                [str(path), *([] if frames[0][0].location.is_file else [counts]), *faults]
            )


def _format_ranges(numbers: Sequence[int]) -> str:
    """Format 1, 2, 3, 7 as "1-3, 7"."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
