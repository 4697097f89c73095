"""Build the bundled hand models from the training directories of the HaGRID and lab sets."""

import argparse
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from tqdm import tqdm

from gesture_hri.classifiers.kmeans import compute_squared_distances, fit_kmeans
from gesture_hri.features.hands import LandmarkFeatures
from gesture_hri.features.landmarks import compute_descriptors, extract_poses, make_hands
from gesture_hri.features.pose_augmentation import project_poses, sample_views
from gesture_hri.features.pose_embedding import PoseEmbedding
from gesture_hri.labels import UNKNOWN
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.results import Hand
from gesture_hri.sources.pictures import list_images, read_picture
from gesture_hri.training.model_file import save_model, shipped_model
from gesture_hri.training.trainer import Shape, build_model
from gesture_hri.vision.detector import Detector
from tools.hand_model.embedding import train_embedding
from tools.hand_model.shapes import GESTURE_LABELS, IDLE, NEAR_MISS_VIEWS, ShapeSampler

# Each directory, and the step between the images that are used.
DIRECTORIES = {"hagrid-crops": 2, "hagrid-frames/train": 1, "lab/train": 1}
# The lab set's classes under HaGRID's names. Its thumbs are all of right hands.
SHAPE_NAMES = {
    "emergency": "fist",
    "up": "like",
    "down": "dislike",
    "take_off": "one",
    "closer": "peace",
    "further": "peace_inverted",
    "follow": "call",
    "photo": "rock",
    "video": "three",
    "video_pause": "four",
}
# `mute` is a `point` by shape and no command by intent. The lab's two classes without a gesture
# hold real thumbs and fists.
UNUSED_CLASSES = ("mute", "no_class", "body_no_class")
NEIGHBOR_COUNT = 10
MIN_COMMON_CLASS_SIZE = 180
SAMPLES_PER_CLUSTER = 1000
SAMPLES_PER_NEAR_MISS = 500
NEGATIVE_CLUSTER_COUNT = 20
# By classifier: the spread of a lesson, and the threshold of a bundled gesture. They were chosen on
# sets that the embedding was trained without.
SPREADS = {"l12": 0.36, "pca_lvq": 0.41}
TAUGHT_THRESHOLD_SCALE = 1.03
SMALL_LESSON_SCALE = 1.6
THRESHOLDS = {"l12": 0.42, "pca_lvq": 0.48}
# In a close decision the stop gesture wins.
PALM_WEIGHT = 0.85
# An idle hand often has its thumb out sideways. A weight would turn it into another thumb.
THRESHOLD_SCALES = {"thumb_left": 2 / 3, "thumb_right": 2 / 3}


def detect_training_hands(data: Path) -> dict[str, list[Hand]]:
    """Return the most prominent hand of every training image, by shape."""
    detector = Detector()
    hands: dict[str, list[Hand]] = defaultdict(list)
    paths = [
        path
        for name, step in DIRECTORIES.items()
        for directory in sorted((data / name).iterdir())
        if directory.name not in UNUSED_CLASSES
        for path in sorted(list_images(directory))[::step]
    ]
    for path in tqdm(paths, disable=None):
        name = SHAPE_NAMES.get(path.parent.name, path.parent.name)
        hands[name] += detector.detect_image(read_picture(path)).hands[:1]
    return hands


def build_models(
    hands: Mapping[str, Sequence[Hand]], without: Collection[str] = ()
) -> dict[str, Model]:
    """Return a model per classifier; `without` omits shapes, to measure unseen poses."""
    rng = np.random.default_rng(0)
    poses = {name: extract_poses(hands[name]) for name in sorted(hands.keys() - set(without))}
    sampler = ShapeSampler(remove_outliers(poses), rng)
    return fit_models(sampler, train_embedding(sampler.sample_pairs(), rng), rng)


def fit_models(
    sampler: ShapeSampler, embedding: PoseEmbedding, rng: np.random.Generator
) -> dict[str, Model]:
    """Return a model per classifier, with a cluster for each named shape and for near misses."""
    shapes = []
    for name in sampler.names:
        labels = GESTURE_LABELS.get(name, (UNKNOWN, UNKNOWN))
        hands = make_hands(sampler.sample_shape(name, SAMPLES_PER_CLUSTER))
        shapes.append(Shape(labels, hands, weight=PALM_WEIGHT if labels[0] == "palm" else 1.0))
    near_misses = np.concatenate(list(sampler.sample_near_misses(SAMPLES_PER_NEAR_MISS)))
    near_misses = project_poses(sample_views(near_misses, NEAR_MISS_VIEWS, rng), rng)
    _, indices = fit_kmeans(embedding(near_misses), NEGATIVE_CLUSTER_COUNT)
    shapes += [
        Shape((UNKNOWN, UNKNOWN), make_hands(near_misses[indices == index]), is_named=False)
        for index in np.unique(indices)
    ]
    return {
        classifier: build_model(
            ModelConfig(classifier=classifier),
            [
                shape._replace(threshold=threshold * THRESHOLD_SCALES.get(shape.label[0], 1))
                for shape in shapes
            ],
            LandmarkFeatures(
                embedding, (SPREADS[classifier], TAUGHT_THRESHOLD_SCALE, SMALL_LESSON_SCALE)
            ),
        )
        for classifier, threshold in THRESHOLDS.items()
    }


def remove_outliers(poses: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Drop poses whose neighbors are of other shapes: wrong landmarks, or the other hand."""
    descriptors = {name: compute_descriptors(each) for name, each in poses.items()}
    labels = {name: GESTURE_LABELS.get(name, (name,))[0] for name in poses}
    all_labels = np.repeat(list(labels.values()), [len(each) for each in poses.values()])
    all_descriptors = np.vstack(list(descriptors.values()))
    inliers = {}
    for name, each in poses.items():
        distances = compute_squared_distances(descriptors[name], all_descriptors)
        neighbors = np.argpartition(distances, NEIGHBOR_COUNT, axis=1)[:, : NEIGHBOR_COUNT + 1]
        agreement = (all_labels[neighbors] == labels[name]).mean(axis=1)
        # A rare or mixed class has few neighbors of its own.
        is_common = len(each) > MIN_COMMON_CLASS_SIZE and name != IDLE
        inliers[name] = each[agreement > (0.5 if is_common else 0.2)]
    return inliers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the parent of {', '.join(DIRECTORIES)}")
    cv2.setNumThreads(1)
    for classifier, model in build_models(detect_training_hands(parser.parse_args().data)).items():
        save_model(model, shipped_model(classifier), overwrite=True)
        print(f"Wrote {shipped_model(classifier)}")


if __name__ == "__main__":
    main()
