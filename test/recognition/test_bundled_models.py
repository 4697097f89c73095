"""The bundled hand models on other views of the rendered hand, which they were not trained on."""

import numpy as np
import pytest

from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.features.landmarks import extract_poses, make_hands, rotate_poses
from gesture_hri.features.pose_augmentation import (
    ViewRange,
    project_poses,
    restore_depth,
    sample_views,
)
from gesture_hri.training.model_file import load_model, shipped_model
from gesture_hri.training.trainer import train_model
from support.hands import detect_rendered_hand, make_training_hands, predict_labels

VIEW_COUNT = 200


@pytest.fixture(scope="module", params=CLASSIFIERS)
def model(request):
    return load_model(shipped_model(request.param))


def predict_views(model, pose, views, roll=0):
    rng = np.random.default_rng(0)
    poses = restore_depth(extract_poses([detect_rendered_hand(pose)] * VIEW_COUNT))
    poses = rotate_poses(sample_views(poses, views, rng), np.radians(roll))
    return predict_labels(model, *make_hands(project_poses(poses, rng)))


@pytest.mark.parametrize("pose", ["thumb_up", "thumb_down", "point", "fist"])
def test_gesture_is_recognized_from_all_round(model, pose):
    assert predict_views(model, pose, ViewRange(180, 15, 10)).count(pose) >= 0.9 * VIEW_COUNT


@pytest.mark.parametrize("roll", [-135, -90, 90, 135, 180])
def test_lowered_open_hand_is_no_motion_gesture(model, roll):
    assert set(predict_views(model, "palm", ViewRange(60, 40, 20), roll)) <= {"unknown", "palm"}


def test_lesson_from_one_side_works_from_others(model):
    taught = train_model({"rock": make_training_hands("rock")}, base=model)
    assert predict_views(taught, "rock", ViewRange(60, 30, 15)).count("rock") >= 0.9 * VIEW_COUNT
