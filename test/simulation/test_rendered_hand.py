import numpy as np
import pytest

from gesture_hri.errors import GestureError
from gesture_hri.pipeline import Pipeline
from gesture_hri.simulation.hand import PosedHand, render
from gesture_hri.simulation.onboard_camera import LIFE_SIZE, OnboardCamera
from gesture_hri.simulation.poses import POSES
from gesture_hri.simulation.robot import Robot
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.training.model_file import load_model, shipped_model


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline(load_model(shipped_model()))


def get_foreground_box(frame, background):
    rows, columns = np.nonzero((frame != background).any(axis=2))
    return columns.min(), rows.min(), columns.max(), rows.max()


@pytest.mark.parametrize("right", [True, False])
@pytest.mark.parametrize("pose", POSES)
def test_bundled_models_classify_each_pose_of_either_hand(pipeline, pose, right):
    result = pipeline.still(Sensor().capture(render([PosedHand(pose, right=right)])))
    expected = pose if pose in pipeline.model.labels else "unknown"
    assert result.label == expected
    assert load_model(shipped_model("pca_lvq")).classify_hands([result.hand])[0].label == expected
    assert (result.hand.right_hand_probability > 0.5) == right


def test_hand_outside_frame_is_not_drawn():
    assert np.array_equal(render([PosedHand("palm", x=-1), PosedHand("palm", y=2)]), render([]))


def test_positive_tilt_rotates_finger_left():
    changed = (render([PosedHand("point", tilt=35)]) != render([])).any(axis=2)
    fingertip = np.argwhere(changed)[0]
    assert fingertip[1] < 300


def test_unknown_pose_error_lists_valid_poses():
    with pytest.raises(GestureError, match=r"'wave'.*thumb_up"):
        render([PosedHand("wave")])


def test_sensor_adds_new_noise_with_given_sigma():
    sensor, noiseless = Sensor(sigma=3), render([])
    frames = [sensor.capture(noiseless) for _ in range(60)]
    assert len({frame[:8].tobytes() for frame in frames}) == len(frames)
    assert np.std(frames[0].astype(int) - noiseless) == pytest.approx(3, rel=0.05)


def test_approaching_robot_sees_hand_higher_and_larger():
    camera, hands = OnboardCamera(), [PosedHand("palm", size=LIFE_SIZE)]
    far, near = (
        get_foreground_box(camera.view(hands, Robot(x)), camera.view([], Robot(x)))
        for x in (0, 0.45)
    )
    assert near[3] < far[3] - 60
    assert near[2] - near[0] > 1.3 * (far[2] - far[0])


def test_hand_shifts_right_as_robot_rotates_left_and_is_invisible_behind():
    camera, hands = OnboardCamera(), [PosedHand("palm", size=LIFE_SIZE)]
    empty = camera.view([], Robot())
    assert get_foreground_box(camera.view(hands, Robot(heading=0.3)), empty)[0] > 400
    assert np.array_equal(camera.view(hands, Robot(heading=np.pi)), empty)
