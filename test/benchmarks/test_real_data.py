"""The bundled networks and models on real images and clips; docs/performance.md has the figures."""

import cv2
import numpy as np
import pytest

from benchmarks import clips, conditions, live
from benchmarks.data import list_recordings
from gesture_hri.labels import RESERVED
from gesture_hri.pipeline import Pipeline

pytestmark = pytest.mark.usefixtures("data")
OTHER_POSES = ("call", "four", "ok", "rock", "three", "three2", "two_up", "stop_inverted")


@pytest.fixture(scope="module")
def pipeline():
    return Pipeline()


@pytest.fixture(scope="module")
def gestures(pipeline):
    return live.load_samples(pipeline, "test", list(live.LABELS), 20)


def test_gestures_are_recognized(gestures):
    assert np.mean([sample.hand.label == sample.label for sample in gestures]) >= 0.9


def test_other_poses_are_rejected(pipeline):
    samples = live.load_samples(pipeline, "test", OTHER_POSES, 12)
    accepted = [sample.hand.label for sample in samples if sample.hand.label not in RESERVED]
    assert len(accepted) <= 0.05 * len(samples)
    assert sum(label.startswith("thumb") for label in accepted) <= 1


@pytest.mark.parametrize("appearance", ["hand painted blue", "infrared-like gray"])
def test_gestures_are_recognized_in_gloves_and_infrared(pipeline, gestures, appearance):
    alter_image = conditions.APPEARANCES[appearance]
    samples = [sample for sample in gestures[::12] if sample.hand.landmarks is not None]
    is_correct = [pipeline.still(alter_image(s.image, s.hand)).label == s.label for s in samples]
    assert np.mean(is_correct) >= 0.65


@pytest.mark.parametrize(("name", "expected"), [("left", "thumb_right"), ("right", "thumb_left")])
def test_mirrored_sideways_thumb_points_the_other_way(data, pipeline, name, expected):
    paths = sorted((data / "lab/test" / name).iterdir())[::4]
    labels = [pipeline.still(cv2.imread(str(path))[:, ::-1]).label for path in paths]
    assert labels.count(expected) >= 0.9 * len(labels)
    assert set(labels) <= {expected, *RESERVED}


@pytest.mark.parametrize("clip", ["signing", "room"])
def test_signing_and_walking_never_move_the_robot(pipeline, clip):
    _, start_count, _ = clips.count_false_starts(pipeline, clip)
    assert start_count == 0


def test_palm_in_the_dark_is_labeled_within_a_second(pipeline):
    latencies = [
        live.measure_latency(pipeline, sample._replace(image=sample.image // 5))
        for sample in live.load_samples(pipeline, "train", ["palm"], 8)
    ]
    assert np.mean(np.less_equal(latencies, 1)) >= 0.75


@pytest.mark.parametrize("is_panning", [False, True])
def test_far_operator_is_labeled_beside_nearer_bystanders(pipeline, is_panning):
    groups = [live.load_samples(pipeline, "train", [name], 4) for name in ("palm", "ok", "call")]
    scenes = zip(*groups, strict=True)
    assert sum(live.is_far_operator_found(pipeline, each, 4, is_panning) for each in scenes) >= 3


def test_held_gestures_are_labeled_on_nearly_every_frame(pipeline):
    is_correct = [
        path.name.startswith(result.label)
        for path in list_recordings("held")
        for _, _, result in clips.process_recording(pipeline, path)
    ]
    assert np.mean(is_correct) > 0.97
