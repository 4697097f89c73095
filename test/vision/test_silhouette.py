import subprocess
import sys
from itertools import islice

import cv2
import numpy as np
import pytest

from gesture_hri.errors import GestureError
from gesture_hri.recognition.model_config import CLASSIFIERS, ModelConfig
from gesture_hri.training.trainer import train_model
from gesture_hri.vision.detector import Detector
from gesture_hri.vision.silhouette import CHANGED, LEARNING, NOT_PLAIN
from support.silhouettes import (
    REGION,
    load_empty_room,
    load_silhouette,
    overlay_glove,
    read_room_frames,
)


class SilhouetteStream:
    """A silhouette detector and its clock."""

    def __init__(self, background, region=REGION):
        self.detector, self.time = Detector("silhouette", region=region), 0
        self.process_frame(background, 5)

    def process_frame(self, frame, frames=1, step=0.1):
        for _ in range(frames):
            self.time += step
            detections = self.detector.detect_frame(frame, self.time)
        return detections


@pytest.fixture(scope="module")
def room(data):
    return load_empty_room(data)


@pytest.fixture(scope="module")
def palm(data):
    return load_silhouette(data, "train", "palm", 0)


@pytest.fixture(scope="module")
def fist(data):
    return load_silhouette(data, "train", "fist", 0)


def compute_iou(a, b):
    return ((a > 127) & (b > 127)).sum() / ((a > 127) | (b > 127)).sum()


def detect_crop(image):
    return Detector("silhouette").detect_image(image).hands[0].crop


def test_learning_fault_clears_with_no_hands(room):
    assert Detector("silhouette").detect_frame(room, 0).fault == LEARNING
    detections = SilhouetteStream(room).process_frame(room)
    assert (detections.hands, detections.fault) == ((), None)


@pytest.mark.parametrize("label", ["palm", "fist", "swing"])
def test_stream_crop_matches_saved_silhouette(data, room, label):
    shape = load_silhouette(data, "train", label, 0)
    (hand,) = SilhouetteStream(room).process_frame(overlay_glove(room, shape)).hands
    assert compute_iou(hand.crop, detect_crop(shape)) > 0.8


def test_crop_is_idempotent(room, palm):
    crop = SilhouetteStream(room).process_frame(overlay_glove(room, palm)).hands[0].crop
    assert compute_iou(crop, detect_crop(cv2.cvtColor(crop, cv2.COLOR_GRAY2BGR))) > 0.9


@pytest.mark.parametrize(
    "convert_image",
    [
        lambda image: 255 - image,
        lambda image: cv2.resize(image, None, fx=9, fy=9),
        lambda image: cv2.imdecode(cv2.imencode(".jpg", image, [1, 40])[1], cv2.IMREAD_COLOR),
    ],
    ids=["black on white", "large", "JPEG"],
)
def test_crop_is_invariant_to_polarity_scale_and_jpeg(palm, convert_image):
    assert compute_iou(detect_crop(convert_image(palm)), detect_crop(palm)) > 0.9


def test_cluttered_image_returns_fault(room):
    detections = Detector("silhouette").detect_image(room)
    assert (detections.hands, detections.fault) == ((), NOT_PLAIN)


def test_box_is_in_frame_pixels(room):
    (hand,) = (
        SilhouetteStream(room)
        .process_frame(overlay_glove(room, np.full((50, 40, 3), 255, np.uint8), scale=2))
        .hands
    )
    assert hand.box == pytest.approx((150, 40, 80, 100), abs=2)


def test_hand_outside_region_is_ignored(room, palm):
    frame = overlay_glove(room, palm, left=500)
    assert not SilhouetteStream(room).process_frame(frame).hands
    assert SilhouetteStream(room, region=None).process_frame(frame).hands


def test_gaussian_and_impulse_noise_are_ignored(room):
    random = np.random.default_rng(0)
    frame = np.clip(room + random.normal(0, 8, room.shape), 0, 255).astype(np.uint8)
    frame[random.random(room.shape[:2]) < 0.02] = 0
    detections = SilhouetteStream(room).process_frame(frame)
    assert (detections.hands, detections.fault) == ((), None)


@pytest.mark.parametrize(
    "change",
    [
        lambda frame: frame // 2,
        lambda frame: cv2.convertScaleAbs(frame, alpha=1.5),
        lambda frame: np.roll(frame, 15, axis=1),
        lambda frame: np.roll(frame, 15, axis=0),
    ],
    ids=["light off", "light on", "panned", "tilted"],
)
def test_scene_change_returns_fault_until_reset(room, palm, change):
    stream, frame = SilhouetteStream(room), change(overlay_glove(room, palm))
    detections = stream.process_frame(frame, 10)
    assert (detections.hands, detections.fault) == ((), CHANGED)
    stream.detector.reset()
    stream.process_frame(change(room), 5)
    assert len(stream.process_frame(frame).hands) == 1


def test_automatic_exposure_is_compensated(room, palm):
    (hand,) = (
        SilhouetteStream(room)
        .process_frame(cv2.convertScaleAbs(overlay_glove(room, palm), alpha=0.85))
        .hands
    )
    assert compute_iou(hand.crop, detect_crop(palm)) > 0.8


def test_stationary_hand_persists_through_gradual_dimming(room, palm):
    stream, frame = SilhouetteStream(room), overlay_glove(room, palm)
    for light in np.linspace(1, 0.6, 60):
        detections = stream.process_frame(cv2.convertScaleAbs(frame, alpha=light), step=1)
    assert compute_iou(detections.hands[0].crop, detect_crop(palm)) > 0.8
    assert not stream.process_frame(cv2.convertScaleAbs(room, alpha=0.6)).hands


def test_hand_learned_as_background_leaves_no_ghost(room, palm):
    stream = SilhouetteStream(overlay_glove(room, palm))
    assert not stream.process_frame(room).hands
    assert (
        compute_iou(
            stream.process_frame(overlay_glove(room, palm)).hands[0].crop, detect_crop(palm)
        )
        > 0.8
    )


@pytest.mark.parametrize("first", [np.zeros_like, lambda frame: frame[::2, ::2]])
def test_black_or_resized_first_frames_are_discarded(room, palm, first):
    stream = SilhouetteStream(first(room))
    stream.process_frame(room, 6)
    assert stream.process_frame(overlay_glove(room, palm)).hands


def test_id_persists_through_motion_and_pose_change(room, palm, fist):
    stream = SilhouetteStream(room)
    frames = [
        overlay_glove(room, palm),
        overlay_glove(room, palm, left=170),
        overlay_glove(room, fist, left=170),
    ]
    assert len({stream.process_frame(frame).hands[0].id for frame in frames}) == 1


def test_returning_hand_gets_new_id(room, palm):
    stream, frame = SilhouetteStream(room), overlay_glove(room, palm)
    ids = [stream.process_frame(frame).hands[0].id, stream.process_frame(frame, step=2).hands[0].id]
    stream.process_frame(room)
    assert len({*ids, stream.process_frame(frame).hands[0].id}) == 3


def test_larger_new_hand_gets_its_own_id(room, palm, fist):
    stream, frame = SilhouetteStream(room, region=None), overlay_glove(room, fist)
    (operator,) = stream.process_frame(frame).hands
    new_hand, same = stream.process_frame(overlay_glove(frame, palm, left=350)).hands
    assert same.id == operator.id != new_hand.id


def test_merged_hands_get_new_id(room, palm):
    stream, frame = SilhouetteStream(room, region=None), overlay_glove(room, palm)
    before = [hand.id for hand in stream.process_frame(overlay_glove(frame, palm, left=350)).hands]
    (merged,) = stream.process_frame(overlay_glove(frame, palm, left=280)).hands
    assert len(before) == 2
    assert merged.id not in before


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 2, 3), (1, 900, 3)])
def test_tiny_frames_have_no_hand(shape):
    frame = np.full(shape, 90, np.uint8)
    assert not SilhouetteStream(frame).process_frame(frame).hands
    assert not Detector("silhouette").detect_image(frame).hands


@pytest.mark.parametrize("region", [(0, 0, 1), (0.5, 0, 0.6, 1), (0, 0, 0, 1), (0, np.nan, 1, 1)])
def test_region_outside_frame_is_rejected(region):
    with pytest.raises(GestureError, match="fractions of the frame"):
        Detector("silhouette", region=region)


def test_silhouette_does_not_import_litert():
    script = (
        "import sys, numpy; from gesture_hri.vision.detector import Detector;"
        "Detector('silhouette').detect_image(numpy.zeros((9, 9, 3), 'uint8'));"
        "sys.exit('ai_edge_litert' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_walking_person_is_unknown(data, room, classifier):
    detect_image = Detector("silhouette").detect_image
    examples = {
        label: [
            detect_image(load_silhouette(data, "train", label, n)).hands[0]
            for n in range(0, 1000, 50)
        ]
        for label in ("palm", "fist")
    }
    model = train_model(examples, ModelConfig("silhouette", "hog", classifier))
    stream = SilhouetteStream(room, region=None)
    shapes = [
        hand
        for frame in islice(read_room_frames(data), 0, 200, 5)
        for hand in stream.process_frame(frame).hands
    ]
    assert len(shapes) > 10
    assert {prediction.label for prediction in model.classify_hands(shapes)} == {"unknown"}
