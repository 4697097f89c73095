from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from gesture_hri.recognition.events import EventDetector
from gesture_hri.results import Box, Detections, Hand


def detect_events(*runs, rate=30):
    """Each run is a frame count followed by (id, label) or (id, label, x) for each hand."""
    detector, events, timestamp = EventDetector(), [], 0.0
    for frame_count, *specs in runs:
        hands = [Hand(i, Box(*(x or [0]), 0, 50, 50), label=label) for i, label, *x in specs]
        for _ in range(frame_count):
            timestamp += 1 / rate
            detections = Detections(tuple(hands), timestamp=timestamp)
            events += detector.process_frame(detections, lambda _: False)
    events += detector.end_all_showings()
    return [(event.phase, event.label, event.hand_id) for event in events]


ONE_FIST = [("start", "fist", 1), ("end", "fist", 1)]


def test_held_gesture_gives_one_start_and_one_end():
    assert detect_events((60, (1, "fist")), (30,)) == ONE_FIST


def test_unknown_and_passing_poses_give_no_event():
    assert detect_events((30, (1, "unknown")), (3, (1, "fist")), (30, (1, "unknown"))) == []


def test_flicker_does_not_repeat_a_showing():
    flicker = [(6, (1, "fist")), (4, (1, "unknown")), (6, (1, "fist")), (7, (1, "point"))]
    assert detect_events(*flicker * 4, (6, (1, "fist"))) == ONE_FIST


def test_brief_tracking_loss_with_a_new_id_does_not_repeat_a_showing():
    assert detect_events((15, (1, "fist")), (12,), (15, (2, "fist", 30))) == ONE_FIST


def test_lowered_hand_starts_a_new_showing():
    assert detect_events((15, (1, "fist")), (25,), (15, (1, "fist"))) == ONE_FIST * 2


def test_next_gesture_ends_the_previous_one_first():
    events = detect_events((15, (1, "fist")), (15, (1, "palm")))
    assert events == [*ONE_FIST, ("start", "palm", 1), ("end", "palm", 1)]


def test_each_hand_has_its_own_showing():
    events = detect_events((15, (1, "fist"), (2, "fist", 40)))
    assert [hand_id for phase, _, hand_id in events if phase == "start"] == [1, 2]


def test_slow_camera_tolerates_one_missed_frame():
    assert detect_events((4, (1, "fist")), (1,), (4, (1, "fist")), rate=2) == ONE_FIST


HANDS = st.tuples(st.integers(1, 3), st.sampled_from(["fist", "palm", "unknown"]))
RUNS = st.tuples(st.integers(1, 25), st.lists(HANDS, max_size=3, unique_by=lambda hand: hand[0]))


@given(st.lists(RUNS, max_size=12))
def test_every_start_has_exactly_one_later_end(runs):
    open_counts = Counter()
    for phase, *key in detect_events(*((count, *hands) for count, hands in runs)):
        open_counts[*key] += 1 if phase == "start" else -1
        assert open_counts[*key] >= 0
    assert not any(open_counts.values())
