"""Record gestures into a directory and train on them, without ROS."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gesture_hri.errors import GestureError
from gesture_hri.profile.store import get_default_directory
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.sources.frames import ReadOptions
from gesture_hri.text import format_listing
from gesture_hri.training.dataset import DataSet, Example, group_samples_by_label
from gesture_hri.training.kinds import GestureKind, get_label_kinds, get_part_kinds
from gesture_hri.training.model_file import load_part, save_model
from gesture_hri.training.movement_dataset import MovementDataSet
from gesture_hri.training.recorder import SampleRecorder
from gesture_hri.training.recordings import (
    Recordings,
    get_next_model_path,
    get_next_take_number,
    normalize_label,
    validate_label_name,
)
from gesture_hri.training.review import Confusion, DatasetValidator
from gesture_hri.training.samplers import (
    ArmSampler,
    HandSampler,
    MovementSampler,
    Sampler,
    SilhouetteSampler,
)
from gesture_hri.training.trainer import PROTECTED_LABELS
from gesture_hri.training.training_config import TrainingConfig
from gesture_hri.vision.detector import Detector


class TakeLimits(NamedTuple):
    """The keyword arguments of `SampleRecorder`."""

    countdown: float
    duration: float
    max_samples: int


DEFAULT_LIMITS = {
    GestureKind.HAND: TakeLimits(3.0, 6.0, 20),
    # The user must step back from the keyboard.
    GestureKind.ARMS: TakeLimits(5.0, 8.0, 12),
    GestureKind.MOVEMENTS: TakeLimits(3.0, 45.0, 5),
}

_OUTLIER_HEADING = "Unlike the rest of their gesture; delete those that show something else"


@dataclass
class TrainingResult:
    """A trained model and its diagnostics.

    Attributes:
        parts: The model, configuration and number of samples by label of each trained kind.
        warnings: Lines that name the files that were left out or look wrong.
    """

    model: Model
    examples: list[Example]
    parts: list[tuple[Model, TrainingConfig, dict[str, int]]]
    warnings: list[str]
    confusions: list[Confusion]


class Lesson:
    """Adds the gestures recorded in `directory` to `base`, or starts from nothing without one.

    Each training reads the whole directory. A lesson changes no profile's model or commands.

    Args:
        model_config: The configuration of a model without a base.
        detector_options: `networks_dir`, `region` and `threshold`, as for `Detector`.

    Attributes:
        base_kinds: The gestures that need no recording. Without a base, the bundled parts'.
    """

    def __init__(
        self,
        base: Model | None,
        directory: str | Path | None = None,
        *,
        model_config: ModelConfig | None = None,
        **detector_options: Any,
    ) -> None:
        self.directory = Path(directory or get_default_directory()).expanduser().absolute()
        self.model_config = model_config or (base.model_config if base else ModelConfig())
        self.base = base
        self.base_kinds = get_label_kinds(base) if base else get_part_kinds(self.model_config, {})
        self.recordings = Recordings(self.directory, self.model_config.frontend)
        self._detector_options = detector_options

    def find_recorded_kinds(self) -> dict[str, GestureKind]:
        """Return the kind of each recorded label. Images from elsewhere show no movement."""
        arm_labels = [label for label, kind in self.base_kinds.items() if kind == GestureKind.ARMS]
        return {
            label: kind or (GestureKind.ARMS if label in arm_labels else GestureKind.HAND)
            for label, kind in self.recordings.find_kinds().items()
        }

    def resolve_kind(self, name: str, kind: GestureKind = GestureKind.HAND) -> GestureKind:
        """Return the kind of a known gesture, or `kind` for a new one.

        A hand gesture may take the name of a bundled movement, such as `wave`.

        Raises:
            GestureError: The name is reserved, unsafe, another's but for case, or of another kind.
        """
        label, recorded = validate_label_name(name), self.find_recorded_kinds()
        TrainingConfig(self.model_config).check_labels([*self.base_kinds, *recorded, label])
        known = (self.base_kinds | recorded).get(label, kind)
        if kind == GestureKind.HAND:
            return kind if known == GestureKind.MOVEMENTS and label not in recorded else known
        if known != kind:
            raise GestureError(f"{label!r} is a gesture of the kind {known}; choose another name")
        if self.model_config.needs_crops:
            raise GestureError(f"teaching {kind} needs the learned front end and landmark features")
        return kind

    def record(
        self, name: str, kind: GestureKind = GestureKind.HAND, **limits: Any
    ) -> SampleRecorder:
        """Start a take of a new or known gesture.

        Args:
            kind: As for `resolve_kind`.
            limits: Fields of `TakeLimits` that replace the kind's defaults.
        """
        kind, label = self.resolve_kind(name, kind), validate_label_name(name)
        take_limits = DEFAULT_LIMITS[kind]._replace(**limits)
        self.directory.mkdir(parents=True, exist_ok=True)
        take_number = get_next_take_number(self.directory / label)
        detector = Detector(**self._get_detector_arguments(kind))
        save_image = partial(self.recordings.save_image, label, kind, take_number)
        min_interval = take_limits.duration / take_limits.max_samples / 2
        sampler: Sampler
        if kind == GestureKind.MOVEMENTS:
            sampler = MovementSampler(partial(self.recordings.save_movement, label, take_number))
        elif kind == GestureKind.ARMS:
            sampler = ArmSampler(save_image, min_interval)
        elif detector.spec.has_background:
            sampler = SilhouetteSampler(save_image, min_interval)
        else:
            sampler = HandSampler(save_image, min_interval)
        return SampleRecorder(label, detector, sampler, **take_limits._asdict())

    def train(
        self,
        remove: Iterable[str] = (),
        *,
        protected: Collection[str] = PROTECTED_LABELS,
        button_labels: Sequence[str] = (),
        progress: bool = False,
    ) -> TrainingResult:
        """Train on the directory.

        Args:
            remove: Labels of the base to leave out. Recordings of such a label replace its pose.
            protected: Labels of the base whose poses no other label may take over.
            button_labels: The order of joy buttons to keep, from an earlier model.
            progress: Whether to show a progress bar.

        Raises:
            GestureError: There is nothing to train, or a label has no usable sample.
            PoseConflictError: A recording shows the pose of a protected label.
        """
        self.directory.mkdir(parents=True, exist_ok=True)
        recorded = self.find_recorded_kinds()
        removed = {
            label: self.base_kinds.get(label, GestureKind.HAND)
            for label in map(normalize_label, remove)
        }
        if not (recorded or removed or button_labels):
            raise GestureError(f"nothing is recorded in {self.directory}; record a gesture first")

        def train_kind(
            kind: GestureKind, model_config: ModelConfig, base: Model | None
        ) -> TrainingResult:
            labels = [label for label in recorded if recorded[label] == kind]
            kind_removed = tuple(label for label in removed if removed[label] == kind)
            buttons = button_labels if kind == GestureKind.HAND else ()
            config = TrainingConfig(model_config, base, kind_removed, protected, buttons)
            return self._train_labels(kind, labels, config, progress)

        result = train_kind(GestureKind.HAND, self.model_config, self.base)
        for kind in sorted({*recorded.values(), *removed.values()} - {GestureKind.HAND}):
            if not self.model_config.needs_crops:
                base = load_part(result.model, kind)
                part = train_kind(kind, base.model_config, base)
                result.model = result.model.replace_part(kind, part.model)
                result.examples += part.examples
                result.parts += part.parts
                result.warnings += part.warnings
                result.confusions += part.confusions
        return result

    def save(self, model: Model) -> Path:
        """Write `model` beside the recordings as a new model-NNN.npz, and return its path."""
        path = get_next_model_path(self.directory)
        save_model(model, path)
        return path

    def _get_detector_arguments(self, kind: GestureKind) -> dict[str, Any]:
        return self._detector_options | {
            "frontend": self.model_config.frontend,
            "crops": self.model_config.needs_crops,
            "people": kind == GestureKind.ARMS,
            "hands": kind != GestureKind.ARMS,
        }

    def _train_labels(
        self, kind: GestureKind, labels: Collection[str], config: TrainingConfig, progress: bool
    ) -> TrainingResult:
        examples, warnings = self._read_examples(kind, labels, progress)
        samples = group_samples_by_label(examples)
        config.check_labels(samples)
        model = config.train(samples)
        validator = DatasetValidator(examples, config)
        outliers = [example.location for example in validator.find_outliers()]
        return TrainingResult(
            model,
            examples,
            [(model, config, {label: len(group) for label, group in samples.items()})],
            warnings + format_listing(_OUTLIER_HEADING, outliers),
            validator.find_confusions(),
        )

    def _read_examples(
        self, kind: GestureKind, labels: Collection[str], progress: bool
    ) -> tuple[list[Example], list[str]]:
        dataset_type = (
            MovementDataSet
            if kind == GestureKind.MOVEMENTS
            else partial(DataSet, people=kind == GestureKind.ARMS)
        )
        dataset = dataset_type(self.directory, self.model_config.frontend, labels=labels)
        for label in dataset.get_empty_labels():
            del dataset.sources[label]
        make_detector = partial(Detector, **self._get_detector_arguments(kind))
        examples = dataset.find_examples(make_detector, ReadOptions(), progress)
        dataset.check_samples(group_samples_by_label(examples))
        return examples, dataset.warnings
