"""The real pose networks on rendered people. These tests check the logic, not the accuracy."""

import math
from dataclasses import replace

import numpy as np
import pytest

from gesture_hri.recognition.position import estimate_person_position
from gesture_hri.results import Box, Hand
from gesture_hri.simulation.person import ARM_POSES, RoomCamera, SimulatedPerson
from gesture_hri.simulation.robot import Robot
from gesture_hri.training.model_file import get_bundled_part_path, load_model
from gesture_hri.vision.people import tracker
from gesture_hri.vision.people.detector import PersonDetector
from gesture_hri.vision.people.ownership import assign_hands, get_hand_rois
from gesture_hri.vision.people.search import create_tiles
from gesture_hri.vision.people.skeleton import RIGHT_WRIST, SHOULDERS, compute_midpoint

CAMERA = RoomCamera()
FRAME_RATE = 20
OPERATOR = SimulatedPerson(x=4.0)
STRANGER = SimulatedPerson(x=4.0, shirt=(70, 170, 60), trousers=(50, 50, 50))


@pytest.fixture(scope="module")
def shared_detector():
    return PersonDetector()


@pytest.fixture
def detector(shared_detector):
    shared_detector.reset()
    return shared_detector


class StreamHarness:
    """Binds to the first person who is tracked, as the recognizer does to an operator."""

    def __init__(self, detector, first_person=OPERATOR):
        self.detector, self.timestamp, self.operator_id = detector, 0.0, None
        for _ in range(FRAME_RATE // 2):
            people = self.step([first_person])
        (self.operator_id,) = people

    def step(self, simulated_people, robot=None, camera_shift=(0, 0)):
        self.timestamp += 1 / FRAME_RATE
        frame = CAMERA.render_view(simulated_people, robot or Robot())
        people = self.detector.detect_frame(frame, self.timestamp, self.operator_id, camera_shift)
        return {person.id: person for person in people}

    def cross(self, passer_by):
        """Let `passer_by` walk past at 1.2 m/s; return the operator's neck offsets, or NaN."""
        offsets = []
        for y in np.arange(-1.5, 1.5, 1.2 / FRAME_RATE):
            walker = replace(passer_by, y=y, heading=math.pi / 2, distance_walked=y)
            operator = self.step([OPERATOR, walker]).get(self.operator_id)
            neck = compute_midpoint(operator.keypoints, SHOULDERS) if operator else [np.nan]
            offsets.append(abs(neck[0] - CAMERA.width / 2))
        return offsets


def render_person(detector, person):
    (found,) = detector.detect_image(CAMERA.render_view([person], Robot()))
    return found


def create_hand(hand_id, person, offset=0.0, size=20):
    x, y = person.keypoints[RIGHT_WRIST, :2] + offset
    return Hand(hand_id, Box(x - size / 2, y - size, size, size), np.tile([x, y, 0], (21, 1)))


def test_every_rendered_pose_is_recognized_from_the_front_only(detector):
    model = load_model(get_bundled_part_path("arms", "l12"))
    people = [render_person(detector, replace(OPERATOR, pose=pose)) for pose in ARM_POSES]
    people.append(render_person(detector, replace(OPERATOR, pose="arm_left", heading=0)))
    labels = [prediction.label for prediction in model.classify_samples(people)]
    assert labels == ["unknown", *list(ARM_POSES)[1:], "unknown"]


def test_80_px_person_is_found_in_a_720p_frame(detector):
    camera = RoomCamera(focal_length=930, width=1280, height=720)
    (person,) = detector.detect_image(camera.render_view([SimulatedPerson(20, 9)], Robot()))
    assert person.box.height == pytest.approx(80, rel=0.15)


@pytest.mark.parametrize(("x", "y", "heading"), [(1.3, 0, math.pi), (2, 0.5, 0), (5, -2, 1.5)])
def test_position_matches_the_rendered_one(detector, x, y, heading):
    person = render_person(detector, SimulatedPerson(x, y, heading))
    right, _, forward = estimate_person_position(person, CAMERA.intrinsics)
    assert (forward, -right) == pytest.approx((x, y), abs=0.1 * x)


def test_operator_survives_a_crossing(detector):
    offsets = StreamHarness(detector).cross(replace(STRANGER, x=3.3))
    assert np.nanmax(offsets) < 30
    assert offsets[-1] < 10


@pytest.mark.parametrize("x", [3.3, 3.8])
def test_id_never_passes_to_a_crossing_twin(detector, x):
    assert np.nanmax(StreamHarness(detector).cross(replace(OPERATOR, x=x))) < 30


def test_replacement_in_the_same_position_gets_a_new_id(detector):
    stream = StreamHarness(detector)
    ids = {person_id for _ in range(FRAME_RATE) for person_id in stream.step([STRANGER])}
    assert len(ids) == 1
    assert stream.operator_id not in ids


@pytest.mark.parametrize(("absence", "is_resumed"), [(1.0, True), (2.2, False)])
def test_id_is_resumed_only_within_the_timeout(detector, absence, is_resumed):
    stream = StreamHarness(detector)
    assert not stream.step([])
    stream.timestamp += absence
    for _ in range(FRAME_RATE // 2):
        people = stream.step([OPERATOR])
    assert len(people) == 1
    assert (stream.operator_id in people) == is_resumed


def test_operator_keeps_the_id_while_turning_and_walking_away(detector):
    stream = StreamHarness(detector, SimulatedPerson(x=2.5))
    for heading in np.linspace(math.pi, 0, FRAME_RATE):
        stream.step([SimulatedPerson(x=2.5, heading=heading)])
    for distance in np.linspace(0, 1, FRAME_RATE):
        people = stream.step([SimulatedPerson(2.5 + distance, 0, 0, distance_walked=distance)])
    assert list(people) == [stream.operator_id]


def test_far_operator_keeps_the_id_during_a_fast_pan(detector):
    person = SimulatedPerson(x=7)
    stream, previous_x = StreamHarness(detector, person), 0.0
    for heading in np.arange(1, 8) * 1.5 / FRAME_RATE:
        x = CAMERA.focal_length * math.tan(heading)
        people = stream.step([person], Robot(heading=heading), (x - previous_x, 0))
        previous_x = x
        assert list(people) == [stream.operator_id]


def test_network_runs_stay_within_the_budget_in_a_crowd(detector):
    crowd = [replace(STRANGER, x=5 + y % 2, y=y) for y in (-3, -2, -1, 1, 2, 3)]
    stream = StreamHarness(detector)
    run_count, frame_count = detector.networks.run_count, 2 * FRAME_RATE
    for index in range(frame_count):
        people = stream.step([OPERATOR, *(replace(p, y=p.y + index / 200) for p in crowd)])
    limit = tracker.INITIAL_TOKENS + frame_count * (1 + tracker.TOKENS_PER_OPERATOR_FRAME)
    assert detector.networks.run_count - run_count <= limit
    assert stream.operator_id in people
    assert len(people) >= 3


@pytest.mark.parametrize("shape", [(1, 1, 3), (2, 900, 3), (900, 2, 3)])
def test_degenerate_frames_have_no_people(detector, shape):
    frame = np.zeros(shape, np.uint8)
    assert detector.detect_image(frame) == detector.detect_frame(frame, 0.0) == ()


@pytest.mark.parametrize("size", [(320, 240), (640, 480), (1280, 720), (720, 1280), (3840, 2160)])
def test_tiles_cover_the_frame_at_a_bounded_cost(size):
    tiles = np.array(create_tiles(*size))
    points = np.random.default_rng(0).uniform(0, size, (200, 1, 2))
    is_inside = (np.abs(points - tiles[:, :2]) <= tiles[:, 2:3] / 2).all(axis=2)
    assert len(tiles) <= 19
    assert is_inside[:, len(tiles) > 1 :].any(axis=1).all()


def test_hand_rois_are_at_raised_wrists_only(detector):
    person = render_person(detector, replace(OPERATOR, pose="arm_up"))
    (roi,) = get_hand_rois([person, render_person(detector, OPERATOR)])
    assert math.dist(roi[:2], person.keypoints[RIGHT_WRIST, :2]) < roi.side / 2


def test_hand_is_assigned_only_when_unambiguous(detector):
    person = render_person(detector, replace(OPERATOR, pose="arm_up"))
    neighbor = replace(person, id=-1, keypoints=person.keypoints + np.array([8, 0, 0, 0]))

    def get_owners(hands, people):
        return [hand.person_id for hand in assign_hands(hands, people)]

    own, distant = create_hand(1, person), create_hand(2, person, offset=60)
    assert get_owners([own, distant], [person]) == [person.id, None]
    assert get_owners([own], [person, neighbor]) == [None]
    assert get_owners([own, create_hand(3, person, offset=4)], [person]) == [None, None]
    assert get_owners([create_hand(4, person, size=150)], [person]) == [None]
