"""Train a model from scratch, or add, adapt and remove the gestures of a base model."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gesture_hri.errors import GestureError
from gesture_hri.features.feature_type import FeatureType, Side
from gesture_hri.labels import UNKNOWN
from gesture_hri.recognition.model import Model, check_label
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.recognition.open_set import Prediction, PrototypeCluster
from gesture_hri.training.fitting import ClusterFitter, FittedCluster, subsample_evenly
from gesture_hri.training.model_file import load_bundled_model

# The gestures that stop, engage, move or steer the robot under the default parameters.
PROTECTED_LABELS = frozenset(
    {"palm", "fist", "point", "thumb_up", "thumb_down", "thumb_left", "thumb_right"}
    | {"arms_up", "arm_up", "arm_left", "arm_right"}
)
# These command no motion by default, and many distinct poses lie near them. An example conflicts
# with them only from this confidence.
MIN_CONFLICT_CONFIDENCES = {"fist": 0.85, "point": 0.85}
# A negative cluster whose weighted distance is below this multiple of a new cluster's spread is
# removed; it would cause false rejections.
CONFLICT_DISTANCE = 1.15
# Within this fraction of a taught cluster's threshold, two clusters are the same shape.
SAME_SHAPE_FRACTION = 0.65
# Multiplies the distances of the bundled shapes in a model trained from scratch.
BACKGROUND_WEIGHT = 1.6
MIN_CALIBRATION_SAMPLES = 20
CALIBRATION_MARGIN = 1.3
MAX_THRESHOLD_SCALE = 2.0
SINGLE_SAMPLE_SCALE = 1.5
# The numbers of taught gestures between which `FeatureType.small_lesson_scale` falls to 1.
LESSON_SIZE_RANGE = (2, 6)


class PoseConflictError(GestureError):
    """The examples of `label` show the pose of the protected gesture `other_label`."""

    def __init__(self, label: str, other_label: str) -> None:
        super().__init__(
            f"the examples of {label!r} show the pose of {other_label!r}, which controls the "
            f"robot; record a different pose, or remove {other_label!r} from the model"
        )
        self.label, self.other_label = label, other_label


class Shape(NamedTuple):
    """The samples of one cluster of a bundled model.

    Attributes:
        label: A gesture or `unknown`; or one of those for each `Side`.
        samples: The samples, including any augmentation.
        threshold: The largest accepted distance; None derives it from the samples' spread.
        weight: Multiplies the cluster's distances, so a larger one loses close decisions.
        is_named: See `PrototypeCluster`.
    """

    label: str | tuple[str, str]
    samples: Sequence[Any]
    threshold: float | None = None
    weight: float = 1.0
    is_named: bool = True


def build_model(
    model_config: ModelConfig, shapes: Sequence[Shape], features: FeatureType[Any] | None = None
) -> Model:
    """Return a model with one cluster per shape, which inherits nothing from a bundled model.

    Labels are ordered by their first shape, which also provides the typical pose.
    """
    features = features or model_config.feature_entry.import_class().from_arrays({}, model_config)
    fitter = ClusterFitter(model_config, features)
    fitted = []
    poses: dict[str, np.ndarray | None] = {}
    for shape in shapes:
        labels = (shape.label, shape.label) if isinstance(shape.label, str) else shape.label
        cluster, *vectors = fitter.fit_cluster(labels, shape.samples)
        cluster = replace(
            cluster,
            threshold=shape.threshold or cluster.threshold,
            weight=shape.weight * cluster.weight,
            is_named=shape.is_named,
        )
        fitted.append(FittedCluster(cluster, *vectors))
        if labels[Side.RIGHT] not in (UNKNOWN, *poses):
            poses[labels[Side.RIGHT]] = features.compute_typical_pose(shape.samples)
    return fitter.assemble_model([], fitted, list(poses), poses)


def train_model(
    examples: Mapping[str, Sequence[Any]],
    model_config: ModelConfig | None = None,
    base: Model | None = None,
    remove: Collection[str] = (),
    *,
    protected: Collection[str] = PROTECTED_LABELS,
    button_labels: Sequence[str] = (),
) -> Model:
    """Learn one gesture per label.

    Args:
        examples: The samples of each label. Those of `unknown` are negatives.
        model_config: The components of a model without a `base`.
        base: A model whose components, gestures and parts are kept. Its labels in `examples` are
            adapted, and the others added.
        remove: Labels of `base` whose poses are rejected from now on.
        protected: Labels of `base` whose poses no other label may take over. Any other gesture
            of `base` is replaced by a lesson that shows its pose.
        button_labels: The button order of an earlier model, to be kept.

    Raises:
        PoseConflictError: Half or more of a label's examples show another, protected gesture.
            Fewer such examples are left out.
        GestureError: A label is invalid or has no examples, or no gesture is left.
    """
    labels = _merge_labels(examples, base, remove)
    if base:
        model = _extend_model(base, examples, labels, remove, set(protected) - set(remove))
    else:
        model = _train_from_scratch(model_config or ModelConfig(), examples, labels)
    buttons = dict.fromkeys([*button_labels, *(base.button_labels if base else ()), *labels])
    return replace(model, button_labels=tuple(buttons), parts=base.parts if base else {})


def _merge_labels(
    examples: Mapping[str, Sequence[Any]], base: Model | None, remove: Collection[str]
) -> list[str]:
    old = base.labels if base else ()
    for label in remove:
        if label not in old:
            raise GestureError(f"cannot remove {label!r}; the model has {', '.join(old) or 'none'}")
    for label, samples in examples.items():
        if label != UNKNOWN:
            check_label(label)
        if not len(samples):
            raise GestureError(f"{label!r} has no examples; add some, or leave it out")
    kept = [label for label in old if label not in remove or label in examples]
    labels = list(dict.fromkeys([*kept, *(label for label in examples if label != UNKNOWN)]))
    if not labels:
        raise GestureError("a model needs at least one gesture")
    return labels


def _train_from_scratch(
    model_config: ModelConfig, examples: Mapping[str, Sequence[Any]], labels: Sequence[str]
) -> Model:
    """The bundled model's shapes, if there is one, serve as the negatives that users lack."""
    bundled = load_bundled_model(model_config)
    feature_type = model_config.feature_entry.import_class()
    features = bundled.features if bundled else feature_type.from_arrays({}, model_config)
    fitter = ClusterFitter(model_config, features)
    fitted = fitter.fit_lesson(examples)
    clusters = []
    if bundled:
        scale = _compute_threshold_scale(fitter, fitted)
        clusters = [
            replace(cluster, weight=cluster.weight * BACKGROUND_WEIGHT * scale)
            for cluster in _reject_labels(bundled.clusters, bundled.labels)
        ]
        fitted = _scale_thresholds(
            fitted, scale * _compute_lesson_size_scale(features, len(examples))
        )
    for each in fitted:
        clusters = _resolve_cluster_conflicts(fitter, clusters, each, replaceable=())
    poses = {label: features.compute_typical_pose(examples[label]) for label in labels}
    return fitter.assemble_model(clusters, fitted, labels, poses)


def _extend_model(
    base: Model,
    examples: Mapping[str, Sequence[Any]],
    labels: Sequence[str],
    remove: Collection[str],
    protected: set[str],
) -> Model:
    fitter = ClusterFitter(base.model_config, base.features)
    clusters = _reject_labels(base.clusters, remove)
    guards = {label: _PoseGuard(base, label, protected - {label}) for label in examples}
    examples = {label: guards[label].filter_samples(each) for label, each in examples.items()}
    fitted = fitter.fit_lesson(examples, {label: g.is_reserved for label, g in guards.items()})
    fitted = _scale_thresholds(fitted, _compute_lesson_size_scale(base.features, len(examples)))
    replaceable = {UNKNOWN, *(set(base.labels) - protected - examples.keys())}
    for each in fitted:
        clusters = _resolve_cluster_conflicts(fitter, clusters, each, replaceable)
    remaining = {*examples, *(label for cluster in clusters for label in cluster.labels)}
    poses = {label: base.features.compute_typical_pose(each) for label, each in examples.items()}
    poses |= {label: pose for label, pose in base.poses.items() if label not in remove}
    return fitter.assemble_model(clusters, fitted, [x for x in labels if x in remaining], poses)


class _PoseGuard(NamedTuple):
    """Keeps the gesture `label` off the poses that `base` gives a `protected` label."""

    base: Model
    label: str
    protected: set[str]

    def filter_samples(self, samples: Sequence[Any]) -> list[Any]:
        predictions = self.base.classify_samples(samples)
        conflicts = Counter(each.label for each in predictions if self._is_conflict(each))
        if 2 * conflicts.total() >= len(samples):
            raise PoseConflictError(self.label, conflicts.most_common(1)[0][0])
        return [s for s, p in zip(samples, predictions, strict=True) if not self._is_conflict(p)]

    def is_reserved(self, vectors: np.ndarray, side: Side) -> np.ndarray:
        return np.array([self._is_conflict(p) for p in self.base.classify_vectors(vectors, side)])

    def _is_conflict(self, prediction: Prediction) -> bool:
        min_confidence = MIN_CONFLICT_CONFIDENCES.get(prediction.label, 0)
        return prediction.label in self.protected and prediction.confidence >= min_confidence


def _scale_thresholds(fitted: Sequence[FittedCluster], scale: float) -> list[FittedCluster]:
    return [
        each._replace(cluster=replace(each.cluster, threshold=each.cluster.threshold * scale))
        for each in fitted
    ]


def _compute_lesson_size_scale(features: FeatureType[Any], label_count: int) -> float:
    """Every gesture adds false accepts, so a lesson of few gestures can afford wider thresholds."""
    return float(np.interp(label_count, LESSON_SIZE_RANGE, (features.small_lesson_scale, 1)))


def _compute_threshold_scale(fitter: ClusterFitter, fitted: Sequence[FittedCluster]) -> float:
    """Return the factor on the thresholds at which nearly all held-out examples are accepted.

    Images of many people, or poor ones, raise it; one person's recording does not.
    """
    ratios = [
        fitter.compute_held_out_distances(each.vectors) / each.cluster.threshold
        for each in fitted
        if len(each.vectors) >= MIN_CALIBRATION_SAMPLES
    ]
    if not ratios:
        return SINGLE_SAMPLE_SCALE if all(len(each.vectors) == 1 for each in fitted) else 1.0
    scale = CALIBRATION_MARGIN * np.quantile(np.concatenate(ratios), 0.99)
    return float(np.clip(scale, 1, MAX_THRESHOLD_SCALE))


def _reject_labels(
    clusters: Sequence[PrototypeCluster], labels: Collection[str]
) -> list[PrototypeCluster]:
    pairs = ([UNKNOWN if label in labels else label for label in c.labels] for c in clusters)
    return [replace(c, labels=(p[0], p[1])) for c, p in zip(clusters, pairs, strict=True)]


def _resolve_cluster_conflicts(
    fitter: ClusterFitter,
    clusters: list[PrototypeCluster],
    new: FittedCluster,
    replaceable: Collection[str],
) -> list[PrototypeCluster]:
    """Remove the negative clusters that would reject the new cluster's gesture.

    A named cluster of the same shape whose label is `replaceable` gets the new label instead,
    which adds many people's examples to the gesture.
    """
    if not clusters or UNKNOWN in new.cluster.labels:
        return clusters
    sample = subsample_evenly(new.vectors)
    distances = fitter.compute_distances([cluster.prototypes for cluster in clusters], sample)
    medians = np.median(distances, axis=0)
    weighted = distances * [cluster.weight for cluster in clusters]
    conflict_distance = CONFLICT_DISTANCE * new.cluster.spread * new.cluster.weight
    same_shape_scale = SAME_SHAPE_FRACTION * fitter.features.threshold_scale
    labels = [list(cluster.labels) for cluster in clusters]
    for side in Side:
        present = np.flatnonzero([pair[side] != "" for pair in labels])
        if not new.cluster.labels[side] or not len(present):
            continue
        wins = np.bincount(present[weighted[:, present].argmin(axis=1)], minlength=len(clusters))
        for index, (cluster, median) in enumerate(zip(clusters, medians, strict=True)):
            max_distance = max(cluster.threshold, same_shape_scale * new.cluster.spread)
            is_nearest = wins[index] > len(sample) / 2 and median < max_distance
            is_same = is_nearest and median < same_shape_scale * cluster.spread
            is_conflict = is_nearest or median * cluster.weight < conflict_distance
            if is_same and cluster.is_named and cluster.labels[side] in replaceable:
                labels[index][side] = new.cluster.labels[side]
            elif is_conflict and cluster.labels[side] == UNKNOWN:
                labels[index][side] = ""
    return [
        replace(c, labels=(p[0], p[1])) for c, p in zip(clusters, labels, strict=True) if any(p)
    ]
