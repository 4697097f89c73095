import cv2
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.results import Box
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.sources.freeze import FREEZE_TIME_S, FreezeDetector
from gesture_hri.sources.pictures import list_images, read_picture
from support.media import render_hand, transcode_h264

IMAGE = render_hand("thumb_up")
BOXES = [Box(130, 60, 60, 100)]
# Leaves the mapper time to stop the robot within 1 s.
MAX_DETECTION_TIME_S = 0.75
HELD_BOXES = {
    "fist-a": Box(440, 119, 99, 107),
    "fist-b": Box(121, 112, 166, 173),
    "palm-a": Box(199, 112, 83, 196),
    "palm-b": Box(170, 79, 124, 264),
}


def capture_frames(count, sigma=2.0):
    sensor = Sensor(sigma=sigma)
    return [sensor.capture(IMAGE) for _ in range(count)]


def compress_jpeg(frames, quality=80):
    options = [cv2.IMWRITE_JPEG_QUALITY, quality]
    return [
        cv2.imdecode(cv2.imencode(".jpg", each, options)[1], cv2.IMREAD_COLOR) for each in frames
    ]


def detect_freeze(frames, boxes=BOXES, rate=30):
    detector = FreezeDetector()
    return [detector.update(frame, index / rate, boxes) for index, frame in enumerate(frames)]


def assert_frozen_in_time(verdicts, freeze_index, rate=30):
    assert not any(verdicts[:freeze_index])
    assert all(verdicts[freeze_index + int(MAX_DETECTION_TIME_S * rate) :])


LIVE_FRAMES = capture_frames(60)


@pytest.mark.parametrize("boxes", [[], BOXES], ids=["no hand", "hand"])
@pytest.mark.parametrize(
    ("buffer_count", "rate"), [(1, 30), (2, 30), (4, 30), (16, 30), (1, 5), (4, 5), (4, 60)]
)
def test_buffers_in_turn_are_frozen_until_new_frames_arrive(buffer_count, rate, boxes):
    cycle = (LIVE_FRAMES[30 - buffer_count : 30] * 90)[:90]
    verdicts = detect_freeze(LIVE_FRAMES[:30] + cycle + LIVE_FRAMES[30:], boxes, rate)
    assert_frozen_in_time(verdicts[:120], 30, rate)
    assert not any(verdicts[126:])


@pytest.mark.parametrize("origin", [(5, 20), (60, 110)], ids=["corner", "over the hand"])
@pytest.mark.parametrize("compress", [list, compress_jpeg])
def test_clock_overlay_does_not_hide_freeze(origin, compress):
    frames = [
        cv2.putText(frame.copy(), f"12:00:{index / 30:06.3f}", origin, 0, 0.5, (255, 255, 255))
        for index, frame in enumerate(LIVE_FRAMES[:20] + LIVE_FRAMES[19:20] * 60)
    ]
    assert_frozen_in_time(detect_freeze(compress(frames)), 20)


@pytest.mark.parametrize("sigma", [0.7, 2.0, 6.0])
@pytest.mark.parametrize("compress", [list, compress_jpeg])
def test_still_image_under_fresh_noise_is_live(sigma, compress):
    assert not any(detect_freeze(compress(capture_frames(60, sigma))))


def test_camera_that_sends_each_frame_three_times_is_live():
    assert not any(detect_freeze([frame for frame in LIVE_FRAMES for _ in range(3)]))


def test_one_live_hand_beside_constant_box_is_live():
    frames = [frame.copy() for frame in LIVE_FRAMES]
    for frame in frames:
        frame[:50, :50] = 255
    assert not any(detect_freeze(frames, [Box(0, 0, 40, 40), *BOXES]))


@settings(max_examples=40)
@given(st.lists(st.builds(Box, *[st.floats(-500, 500)] * 2, *[st.floats(0, 900)] * 2), max_size=3))
def test_identical_frames_are_frozen_for_any_boxes(boxes):
    verdicts = detect_freeze([IMAGE] * 9, boxes, rate=10)
    assert not any(verdicts[: int(10 * FREEZE_TIME_S)])
    assert verdicts[-1]


def test_frame_size_may_change():
    assert not any(
        detect_freeze(LIVE_FRAMES[:20] + [frame[:7, :90] for frame in LIVE_FRAMES[20:]], [])
    )


@pytest.mark.parametrize("clip", HELD_BOXES)
def test_held_hand_is_live_and_its_freeze_is_detected_through_h264(data, clip):
    frames = [read_picture(path) for path in list_images(data / "clips" / "held" / clip)]
    boxes = [HELD_BOXES[clip]]
    assert not any(detect_freeze(frames + frames[::-1], boxes))
    decoded = transcode_h264(frames[:40] + frames[39:40] * 55)
    assert_frozen_in_time(detect_freeze(decoded, boxes), 40)
