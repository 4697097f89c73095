"""Reduce examples to prototype clusters, and fit the classifiers to the clusters."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import numpy as np

from gesture_hri.classifiers.kmeans import compute_squared_distances, fit_kmeans
from gesture_hri.classifiers.registry import Classifier
from gesture_hri.errors import GestureError
from gesture_hri.features.feature_type import FeatureType, Side
from gesture_hri.features.vectors import normalize_l2
from gesture_hri.recognition.model import MAX_CLUSTERS, Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.recognition.open_set import PrototypeCluster

MAX_MEASURED_SAMPLES = 240
FOLD_COUNT = 4
# The median distance of another person's vector from n examples is close to
# FeatureType.spread * n^SPREAD_EXPONENT. One person's own examples underestimate it.
SPREAD_EXPONENT = -0.18
MAX_SPREAD_RATIO = 1.25
# Without a known spread, the threshold lies this far from a cluster's examples to its negatives.
NEGATIVE_THRESHOLD_FRACTION = 0.6
# The spread of a cluster estimated from the other side, in FeatureType.spread.
ESTIMATE_SPREAD = 1.43

# Given vectors and a side, returns which of them belong to a gesture that must keep its pose.
type ReservedTest = Callable[[np.ndarray, Side], np.ndarray]


class FittedCluster(NamedTuple):
    """A cluster, the vectors of its examples, and those together with their augmentations."""

    cluster: PrototypeCluster
    vectors: np.ndarray
    training_vectors: np.ndarray


def subsample_evenly[Items: Sequence[Any] | np.ndarray](items: Items) -> Items:
    """Return at most MAX_MEASURED_SAMPLES evenly spaced items."""
    return cast(Items, items[:: -(-len(items) // MAX_MEASURED_SAMPLES)])


@dataclass(frozen=True)
class ClusterFitter:
    """Fits clusters and models for one classifier and feature type."""

    model_config: ModelConfig
    features: FeatureType[Any]

    def fit_lesson(
        self,
        examples: Mapping[str, Sequence[Any]],
        reserved_tests: Mapping[str, ReservedTest] | None = None,
    ) -> list[FittedCluster]:
        """Return the clusters of taught labels, with augmentation."""
        vectors = {
            x: self.features.compute_vectors(subsample_evenly(examples[x])) for x in examples
        }
        fitted = []
        for label, samples in examples.items():
            rivals = np.vstack([vectors[label][:0], *(vectors[x] for x in vectors if x != label)])
            fitted += self._fit_gesture(label, samples, rivals, (reserved_tests or {}).get(label))
        return fitted

    def _fit_gesture(
        self,
        label: str,
        samples: Sequence[Any],
        rivals: np.ndarray,
        is_reserved: ReservedTest | None,
    ) -> list[FittedCluster]:
        """Return the clusters of one taught label.

        Augmented vectors are omitted if they are reserved, or nearer to `rivals`, the vectors of
        the lesson's other labels, than to the label's own.
        """
        fitted = []
        for subset, sides, is_estimate in self.features.split_samples(samples):
            rng = np.random.default_rng(0)
            augmented = self.features.compute_augmented_vectors(subsample_evenly(subset), rng)
            if len(rivals) and len(augmented):
                own = self.features.compute_vectors(subsample_evenly(subset))
                nearest = [
                    compute_squared_distances(augmented, v).min(axis=1) for v in (own, rivals)
                ]
                augmented = augmented[nearest[0] <= nearest[1]]
            for side in sides:
                if is_reserved and len(augmented):
                    augmented = augmented[~is_reserved(augmented, side)]
            right, left = (label if side in sides else "" for side in Side)
            cluster, *vectors = self.fit_cluster((right, left), subset, augmented)
            if is_estimate:
                cluster = replace(
                    cluster,
                    spread=ESTIMATE_SPREAD * self.features.spread,
                    threshold=self.features.threshold_scale * self.features.spread,
                )
            fitted.append(FittedCluster(cluster, *vectors))
        return fitted

    def fit_cluster(
        self, labels: tuple[str, str], samples: Sequence[Any], augmented: np.ndarray | None = None
    ) -> FittedCluster:
        """Return one cluster with the given label on each side."""
        features = self.features
        vectors = features.compute_vectors(samples)
        training_vectors = vectors if augmented is None else np.vstack([vectors, augmented])
        prototypes = self._select_prototypes(training_vectors)
        spread = (
            float(np.median(self.compute_held_out_distances(vectors))) if len(vectors) > 1 else 0
        )
        if features.spread:
            decay = min(len(vectors), features.max_prototypes) ** SPREAD_EXPONENT
            spread = float(np.clip(spread / (features.spread * decay), 1, MAX_SPREAD_RATIO))
            spread *= features.spread * decay
            # A cluster of few examples is further from every vector; the weight compensates.
            weight, threshold = 1 / decay, features.threshold_scale * spread
        else:
            negatives = features.compute_negative_vectors(subsample_evenly(samples))
            negative_distance = float(np.median(self.compute_distances([prototypes], negatives)))
            margin = max(negative_distance - spread, spread / 4, 0.05)
            weight, threshold = 1.0, spread + NEGATIVE_THRESHOLD_FRACTION * margin
        cluster = PrototypeCluster(labels, prototypes, spread, weight, threshold)
        return FittedCluster(cluster, vectors, training_vectors)

    def compute_distances(
        self, prototypes: Sequence[np.ndarray], vectors: np.ndarray
    ) -> np.ndarray:
        """Return the (vectors, clusters) distances to clusters given by their prototypes."""
        return self.model_config.classifier_type.compute_prototype_distances(prototypes, vectors)

    def compute_held_out_distances(self, vectors: np.ndarray) -> np.ndarray:
        """Return the distances of two or more vectors from clusters fitted without them."""
        sample = subsample_evenly(vectors)
        # Consecutive frames of a recording are similar, so folds are contiguous.
        folds = np.array_split(np.arange(len(sample)), min(FOLD_COUNT, len(sample)))
        distances = [
            self.compute_distances([self._select_prototypes(np.delete(sample, f, 0))], sample[f])
            for f in folds
        ]
        return np.concatenate(distances)[:, 0]

    def assemble_model(
        self,
        inherited: Sequence[PrototypeCluster],
        fitted: Sequence[FittedCluster],
        labels: Sequence[str],
        poses: Mapping[str, np.ndarray | None],
    ) -> Model:
        """Fit the classifiers to inherited and new clusters."""
        clusters = [*inherited, *(each.cluster for each in fitted)]
        if len(clusters) > MAX_CLUSTERS:
            raise GestureError(f"a model holds at most {MAX_CLUSTERS} shapes, not {len(clusters)}")
        examples = dict(enumerate((each.training_vectors for each in fitted), len(inherited)))
        members = [
            tuple(index for index, cluster in enumerate(clusters) if cluster.labels[side])
            for side in Side
        ]
        classifiers: dict[tuple[int, ...], Classifier] = {
            indices: self.model_config.classifier_type.fit_clusters(
                {index: clusters[index].prototypes for index in indices}, examples
            )
            for indices in set(members)
        }
        return Model(
            self.model_config,
            self.features,
            clusters,
            [classifiers[indices] for indices in members],
            tuple(labels),
            {label: pose for label in labels if (pose := poses.get(label)) is not None},
            button_labels=tuple(labels),
        )

    def _select_prototypes(self, vectors: np.ndarray) -> np.ndarray:
        if len(vectors) <= self.features.max_prototypes:
            return vectors
        return normalize_l2(fit_kmeans(vectors, self.features.max_prototypes)[0])
