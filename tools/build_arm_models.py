"""Builds the bundled arm models from real people and generated skeletons.

The real images show only three people making arm poses, so the skeletons supply other builds,
views and ways to hold each pose, and most of the poses that must be rejected.
"""

import argparse
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from gesture_hri.classifiers.kmeans import fit_kmeans
from gesture_hri.features.body import BodyFeatures, compute_arm_poses, has_visible_legs, is_readable
from gesture_hri.labels import ARM_LABELS, UNKNOWN
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.results import Person
from gesture_hri.training.model_file import get_bundled_part_path, save_model
from gesture_hri.training.trainer import Shape, build_model
from gesture_hri.vision.people import skeleton
from gesture_hri.vision.people.detector import PersonDetector
from tools import arm_skeletons as arms

ARM_DIRECTORY = "bodies/train"
HAND_DIRECTORIES = ("hagrid-frames/train", "lab/train")
HAND_GESTURES = "hand gestures"
FAR_HEIGHTS_PX = (75, 130)
HAND_IMAGE_SIDE_PX = 310  # One tile of the search; these people are near.
SAMPLES_PER_SHAPE = 400
HAND_GESTURE_CLUSTER_COUNT = 4
# In torso lengths: a wrist this far above its shoulder is a raised arm, whatever the hand shows.
MAX_HAND_GESTURE_HEIGHT = 0.45
REJECTION_THRESHOLDS = {"l12": 0.5, "pca_lvq": 0.62}
# A gesture that moves the robot loses close decisions.
WEIGHTS = {"arm_up": 1.2, "arm_left": 1.15, "arm_right": 1.15}

type Arms = Sequence[arms.ArmRange]

_RAISED = (arms.HIGH, arms.HIGH_BENT)
# The label, the left arm, the right arm, and the classes of ARM_DIRECTORY that join the shape.
SYMMETRIC_SHAPES: tuple[tuple[str, Arms, Arms, Sequence[str]], ...] = (
    ("arms_up", _RAISED, _RAISED, ["take_off"]),
    ("arms_up", [arms.WIDE_V, arms.HIGH_BENT], [arms.WIDE_V, arms.HIGH_BENT], []),
    ("arms_up", [arms.RIGHT_ANGLE, arms.HIGH_BENT], [arms.RIGHT_ANGLE, arms.HIGH_BENT], []),
    ("arms_out", [arms.OUT], [arms.OUT], ["land"]),
    ("hands_on_head", [arms.ON_HEAD], [arms.ON_HEAD], ["emergency"]),
    (UNKNOWN, arms.IDLE, arms.IDLE, ["video_pause", "closer", "further"]),
    (UNKNOWN, [arms.ON_HIP], [arms.ON_HIP], ["photo"]),
    (UNKNOWN, [arms.FOLDED, arms.CARRYING], [arms.FOLDED, arms.CARRYING], ["follow"]),
    (UNKNOWN, [arms.HAND_SHOWN], [arms.HAND_SHOWN], []),
    (UNKNOWN, [arms.HAND_AT_FACE, arms.REACHING], [arms.HAND_AT_FACE, arms.REACHING], []),
    (UNKNOWN, [arms.LOW_DIAGONAL, arms.HAND_OFFERED], [arms.LOW_DIAGONAL, arms.HAND_OFFERED], []),
)
# As above, and mirrored too. These labels are for the left arm.
ONE_SIDED_SHAPES: tuple[tuple[str, Arms, Arms, Sequence[str]], ...] = (
    ("arm_up", _RAISED, arms.IDLE, []),
    ("arm_up", [arms.RIGHT_ANGLE], arms.IDLE, []),
    ("arm_up", [arms.LOW_BENT], [arms.HANGING], ["down", "up"]),
    ("arm_left", [arms.OUT], arms.IDLE, ["left", "right"]),
    (UNKNOWN, [arms.HAND_SHOWN], arms.IDLE, []),
    (UNKNOWN, [arms.HAND_AT_FACE], arms.IDLE, []),
    (UNKNOWN, [arms.HAND_OFFERED], arms.IDLE, []),
    (UNKNOWN, [arms.REACHING], arms.IDLE, []),
    (UNKNOWN, [arms.ON_HEAD], arms.IDLE, []),
    (UNKNOWN, [arms.LOW_DIAGONAL], arms.IDLE, []),
    (UNKNOWN, [arms.HIGH_DIAGONAL], arms.IDLE, []),
    (UNKNOWN, [arms.OUT], [*_RAISED, arms.RIGHT_ANGLE, arms.ON_HEAD], []),
    (UNKNOWN, [arms.OUT], [arms.LOW_DIAGONAL, arms.HAND_SHOWN, arms.HAND_OFFERED], []),
    (UNKNOWN, [*_RAISED, arms.RIGHT_ANGLE], [arms.LOW_DIAGONAL, arms.HAND_SHOWN], []),
)
# With the legs out of view, this is how people show a hand gesture.
CLOSE_UP_NEGATIVE: tuple[Arms, Arms] = ([arms.LOW_BENT, arms.LOW_BENT, arms.RIGHT_ANGLE], arms.IDLE)
RIGHT_ARM_CLASSES = ("up", "right")


def find_people(data: Path) -> dict[str, list[Person]]:
    """Return the largest person of each image by class, those of ARM_DIRECTORY also from afar."""
    detector, rng = PersonDetector(), np.random.default_rng(0)
    people = defaultdict[str, list[Person]](list)
    for path in sorted((data / ARM_DIRECTORY).glob("*/*.jpg")):
        image = np.asarray(cv2.imread(str(path)))
        for person in detector.detect_image(image)[:1]:
            small = _scale_image(image, rng.uniform(*FAR_HEIGHTS_PX) / person.box.height)
            people[path.parent.name] += [person, *detector.detect_image(small)[:1]]
    for directory in HAND_DIRECTORIES:
        for path in sorted((data / directory).glob("*/*.jpg")):
            image = np.asarray(cv2.imread(str(path)))
            small = _scale_image(image, HAND_IMAGE_SIDE_PX / max(image.shape))
            people[HAND_GESTURES] += detector.detect_image(small)[:1]
    return people


def create_shapes(people: Mapping[str, Sequence[Person]]) -> list[Shape]:
    """Return the clusters of a model, given the result of `find_people`."""
    rng, shapes = np.random.default_rng(0), []

    def create_samples(label: str, left: Arms, right: Arms, classes: Sequence[str]) -> list[Person]:
        is_bent = left[0] in (arms.LOW_BENT, arms.RIGHT_ANGLE) and label == "arm_up"
        samples = arms.generate_people(left, right, SAMPLES_PER_SHAPE, rng, 1 if is_bent else 0.6)
        for name in classes:
            real = _remove_outliers(people[name])
            samples += map(mirror_person, real) if name in RIGHT_ARM_CLASSES else real
        return list(filter(is_readable, samples))

    def add_both_sides(label: str, samples: Sequence[Person]) -> None:
        shapes.append(Shape(label, samples))
        mirrored = [mirror_person(person) for person in samples]
        shapes.append(Shape(label.replace("left", "right"), mirrored))

    for label, left, right, classes in SYMMETRIC_SHAPES:
        samples = create_samples(label, left, right, classes)
        samples += [mirror_person(person) for person in samples]
        shapes.append(Shape(label, samples))
    for label, left, right, classes in ONE_SIDED_SHAPES:
        add_both_sides(label, create_samples(label, left, right, classes))
    close_ups = arms.generate_people(*CLOSE_UP_NEGATIVE, SAMPLES_PER_SHAPE, rng, 0)
    add_both_sides(UNKNOWN, list(filter(is_readable, close_ups)))
    for cluster in _cluster_hand_gestures(people[HAND_GESTURES]):
        add_both_sides(UNKNOWN, cluster)
    order = [*ARM_LABELS, UNKNOWN]
    return sorted(shapes, key=lambda shape: order.index(str(shape.label)))


def build_arm_model(shapes: Sequence[Shape], classifier: str) -> Model:
    threshold = REJECTION_THRESHOLDS[classifier]
    config = ModelConfig(features="body", classifier=classifier)
    weighted = [
        Shape(label, samples, threshold, WEIGHTS.get(str(label), 1.0), is_named=label != UNKNOWN)
        for label, samples, *_ in shapes
    ]
    model = build_model(config, weighted)
    fitted = model.classifiers[0]
    rounded = fitted.from_model_arrays({k: _round_matrix(v) for k, v in fitted.to_arrays().items()})
    clusters = [replace(each, prototypes=_round_matrix(each.prototypes)) for each in model.clusters]
    return replace(model, clusters=clusters, classifiers=[rounded] * len(model.classifiers))


def mirror_person(person: Person) -> Person:
    """Swap left and right in the keypoints that the features and the typical pose use."""
    keypoints = person.keypoints * np.array([-1, 1, 1, 1], np.float32)
    for pair in (
        *(skeleton.EARS, skeleton.SHOULDERS, skeleton.ELBOWS, skeleton.WRISTS),
        *(skeleton.HIPS, skeleton.KNEES, skeleton.ANKLES),
    ):
        keypoints[list(pair)] = keypoints[list(pair[::-1])]
    return replace(person, keypoints=keypoints)


def _scale_image(image: np.ndarray, scale: float) -> np.ndarray:
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _round_matrix(array: np.ndarray) -> np.ndarray:
    """Round a matrix to 8 bits, so that the file compresses to a fifth; keep other arrays."""
    if array.ndim != 2:
        return array
    step = 2.0 ** np.ceil(np.log2(np.abs(array).max()) - 7)
    return (np.round(array / step) * step + 0.0).astype(array.dtype)


def _remove_outliers(people: Sequence[Person]) -> list[Person]:
    """Drop mislabeled and misread images: those far from their class's median pose."""
    poses = compute_arm_poses(people)
    errors = np.abs(poses - np.median(poses, axis=0)).max(axis=(1, 2, 3))
    limit = max(0.4, 3 * float(np.median(errors)))
    return [person for person, error in zip(people, errors, strict=True) if error < limit]


def _cluster_hand_gestures(people: Sequence[Person]) -> list[list[Person]]:
    """Return real people who show hand gestures, with the left wrist as the higher one."""
    samples = []
    for person in filter(is_readable, people):
        left, right = compute_arm_poses([person])[0, :, 1]
        outward, up = max(left, right, key=lambda wrist: wrist[1])
        # With the legs in view, a wrist beside and above the shoulder is `arm_up`.
        is_arm_up = has_visible_legs(person) and outward > 0.28 and up > -0.05
        if up < MAX_HAND_GESTURE_HEIGHT and not is_arm_up:
            samples.append(person if left[1] >= right[1] else mirror_person(person))
    indices = fit_kmeans(BodyFeatures().compute_vectors(samples), HAND_GESTURE_CLUSTER_COUNT)[1]
    return [[samples[i] for i in np.flatnonzero(indices == index)] for index in np.unique(indices)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    directories = ", ".join((ARM_DIRECTORY, *HAND_DIRECTORIES))
    parser.add_argument("data", type=Path, help=f"the directory that holds {directories}")
    shapes = create_shapes(find_people(parser.parse_args().data))
    for classifier in REJECTION_THRESHOLDS:
        path = get_bundled_part_path("arms", classifier)
        save_model(build_arm_model(shapes, classifier), path, overwrite=True)
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
