from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.errors import GestureError
from gesture_hri.features.body import BodyFeatures
from gesture_hri.labels import ARM_LABELS, UNKNOWN
from gesture_hri.training.model_file import get_bundled_part_path, load_model
from gesture_hri.training.trainer import PoseConflictError, train_model
from gesture_hri.vision.people.skeleton import RIGHT_ELBOW, VISIBILITY
from tools import arm_skeletons as arms
from tools.build_arm_models import mirror_person


@pytest.fixture(scope="module", params=["l12", "pca_lvq"])
def model(request):
    return load_model(get_bundled_part_path("arms", request.param))


def generate_people(left, right, count=100, legs_probability=1.0):
    rng = np.random.default_rng(count)
    return arms.generate_people([left], [right], count, rng, legs_probability)


def compute_rate(model, people, label):
    return np.mean([prediction.label == label for prediction in model.classify_samples(people)])


@given(st.floats(0.2, 10), st.floats(-0.3, 0.3), st.floats(-500, 500))
def test_vector_is_invariant_to_scale_roll_and_position(scale, roll, shift):
    (person,) = generate_people(arms.OUT, arms.HANGING, 1)
    keypoints = person.keypoints.copy()
    rotation = np.array([[np.cos(roll), np.sin(roll)], [-np.sin(roll), np.cos(roll)]])
    keypoints[:, :2] = scale * keypoints[:, :2] @ rotation + shift
    original, moved = BodyFeatures().compute_vectors([person, replace(person, keypoints=keypoints)])
    assert np.linalg.norm(original) == pytest.approx(1)
    assert moved == pytest.approx(original, abs=1e-3)


def test_left_and_right_are_the_persons_own(model):
    people = generate_people(arms.OUT, arms.HANGING)
    assert model.labels == ARM_LABELS
    assert compute_rate(model, people, "arm_left") > 0.85
    assert compute_rate(model, people, "arm_right") == 0
    assert compute_rate(model, [mirror_person(person) for person in people], "arm_right") > 0.85


@pytest.mark.parametrize("arm", [arms.HANGING, arms.CARRYING, arms.HAND_SHOWN, arms.HAND_AT_FACE])
def test_everyday_poses_are_rejected(model, arm):
    assert compute_rate(model, generate_people(arm, arms.HANGING), UNKNOWN) > 0.95


def test_bent_arm_is_arm_up_only_with_the_legs_in_view(model):
    assert compute_rate(model, generate_people(arms.LOW_BENT, arms.HANGING), "arm_up") > 0.85
    close_ups = generate_people(arms.LOW_BENT, arms.HANGING, legs_probability=0)
    assert compute_rate(model, close_ups, UNKNOWN) > 0.97


def test_unreadable_people_are_rejected_and_cannot_teach(model):
    (person,) = generate_people(arms.HIGH, arms.HANGING, 1)
    cropped = person.keypoints.copy()
    cropped[RIGHT_ELBOW, VISIBILITY] = 0
    variants = (
        cropped,
        person.keypoints * (-1, 1, 1, 1),  # From behind.
        person.keypoints[:, [1, 0, 2, 3]],  # Lying down.
        person.keypoints * (0, 0, 0, 1),
        person.keypoints * np.nan,
    )
    people = [replace(person, keypoints=keypoints) for keypoints in variants]
    assert compute_rate(model, [person], "arm_up") == 1
    assert compute_rate(model, people, UNKNOWN) == 1
    with pytest.raises(GestureError, match="from the front"):
        train_model({"salute": people}, base=model)


def test_five_examples_teach_a_pose(model):
    taught = train_model({"akimbo": generate_people(arms.ON_HIP, arms.ON_HIP, 5)}, base=model)
    assert compute_rate(taught, generate_people(arms.ON_HIP, arms.ON_HIP), "akimbo") > 0.9
    assert compute_rate(taught, generate_people(arms.HANGING, arms.HANGING), UNKNOWN) > 0.97
    assert compute_rate(taught, generate_people(arms.HIGH, arms.HIGH), "arms_up") > 0.95


def test_taught_pose_cannot_take_over_the_stop_gesture(model):
    with pytest.raises(PoseConflictError):
        train_model({"cheer": generate_people(arms.HIGH, arms.HIGH, 5)}, base=model)
