"""The mapper's `TeleopController` on a simulated clock."""

from itertools import count

from gesture_hri.control.pose import HandPose
from gesture_hri.control.teleop import TeleopController
from gesture_hri.parameters.mapper import ZERO_VELOCITY, MapperParameters
from gesture_hri.startup.config import MAPPER, get_default_parameters, merge_parameters

NEUTRAL = HandPose(x=320, y=240, size=80, tilt=0.0, focal_length_px=640, horizon=240)


def make_parameters(**changes):
    values = merge_parameters(get_default_parameters()[MAPPER], changes)
    return MapperParameters.from_parameters(values)


class TeleopHarness:
    """Wakes at the deadlines, as the node does, for a robot that keeps its last velocity."""

    def __init__(self, **changes):
        self.controller = TeleopController(make_parameters(**changes))
        self.machine = self.controller.machine
        self.time = 100.0
        self.commands = []
        self.service_calls = []
        self.sequence_numbers = count(1)

    @property
    def velocity(self):
        return self.commands[-1][1] if self.commands else ZERO_VELOCITY

    @property
    def state(self):
        return self.controller.state

    @property
    def has_moved(self):
        return any(velocity != ZERO_VELOCITY for _, velocity in self.commands)

    def publish_command(self):
        if (command := self.controller.compute_command(self.time)) is not None:
            self.commands.append((self.time, command))

    def advance_time(self, duration):
        end_time = self.time + duration
        while (deadline := self.controller.deadline) <= end_time:
            self.time = max(deadline, self.time)
            self.publish_command()
        self.time = end_time
        return self

    def send_label(self, label, pose=None, position=None, sequence_number=None):
        number = sequence_number or next(self.sequence_numbers)
        if service := self.controller.process_label(label, self.time, number):
            self.service_calls.append(service)
        self.publish_command()
        self.machine.process_hand_pose(label, pose, self.time)
        self.machine.process_position(position, self.time)
        self.publish_command()
        return self

    def send_labels(self, labels, rate=30, **inputs):
        for label in labels:
            self.advance_time(1 / rate).send_label(label, **inputs)
        return self

    def hold_label(self, label, duration, rate=30, **inputs):
        return self.send_labels([label] * round(duration * rate), rate, **inputs)

    def engage(self):
        return self.hold_label("palm", 0.6)

    def drive_forward(self):
        return self.engage().hold_label("thumb_up", 1.0)
