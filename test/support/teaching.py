"""Recording rendered gestures into a lesson or a profile."""

import math
from itertools import count
from pathlib import Path

from gesture_hri.pipeline import Pipeline
from gesture_hri.profile.draft import ProfileDraft
from gesture_hri.profile.migration import read_start_revision
from gesture_hri.profile.selection import select_model
from gesture_hri.simulation.person import RoomCamera, SimulatedPerson
from gesture_hri.simulation.robot import Robot
from gesture_hri.simulation.sensor import Sensor
from support.media import render_hand, render_shape

FRAME_RATE = 10
# Written by release 0.1.0: rock and three taught and mapped in two saves, and victory removed.
RELEASED_DIRECTORY = Path(__file__).parents[1] / "profile" / "v0.1-recordings"


def generate_hand_frames(pose):
    return (render_hand(pose, tilt=25 * math.sin(index / 3)) for index in count())


def generate_shape_frames(name):
    return (render_shape(name, seed) for seed in count())


def generate_person_frames(pose):
    """A person 3 m away who turns from side to side; `pose` is a key of ARM_POSES."""
    camera, sensor = RoomCamera(), Sensor(seed=0)
    for index in count():
        person = SimulatedPerson(pose=pose, heading=math.pi + 0.5 * math.sin(index / 4))
        yield sensor.capture(camera.render_view([person], Robot())).copy()


def feed_frames(recorder, frames, rate=FRAME_RATE):
    """Feed a recorder until it is done, and return the progress of each frame."""
    history = []
    for index, frame in enumerate(frames):
        history.append(recorder.feed(frame, index / rate))
        if history[-1].phase == "done":
            break
    return history


def record_take(lesson, label, frames):
    recorder = lesson.record(label, countdown=0, duration=2, max_samples=5)
    feed_frames(recorder, frames)
    return recorder


def predict_label(model, image):
    return Pipeline(model).still(image).label


def open_draft(profile):
    return ProfileDraft(profile, read_start_revision(profile))


def load_selection(directory, model="", classifier="l12"):
    """Return what a recognizer that starts now would use."""
    return select_model(str(model), classifier, str(directory), "")


def read_visible_files(directory):
    """Return the contents of each file that is not hidden, by relative path."""
    paths = (path.relative_to(directory) for path in directory.rglob("*") if path.is_file())
    return {str(path): (directory / path).read_bytes() for path in paths if str(path)[0] != "."}
