"""From labels and time to engagement, actions and a target velocity."""

import math

from gesture_hri.control.debounce import Debouncer
from gesture_hri.control.following import compute_follow_velocity
from gesture_hri.control.pose import HandPose
from gesture_hri.control.steering import Joystick, JoystickState
from gesture_hri.labels import NONE, RESERVED
from gesture_hri.parameters.mapper import ZERO_VELOCITY, Action, MapperParameters, Velocity
from gesture_hri.results import Position

# An action fires again only after its gesture has been absent for this long.
ACTION_REARM_TIME_S = 0.5


class ControlStateMachine:
    """Decides who has control and what they request. Times are seconds on one monotonic clock.

    Attributes:
        can_engage: False keeps the machine disengaged; the owner calls `disengage` as well.
        disengage_cause: Why control last ended.
        operator_motion_time: When the candidate's hand last moved; engaging needs a steady hand.
    """

    def __init__(self, parameters: MapperParameters) -> None:
        self.can_engage = True
        self.label = NONE
        self.last_label_time = self.operator_motion_time = -math.inf
        self._fired_actions: dict[str, float] = {}  # Label -> when it was last seen.
        self._position: tuple[Position | None, float] = (None, -math.inf)
        self.configure(parameters)

    def configure(self, parameters: MapperParameters) -> None:
        self.parameters = parameters
        self._gear_index = 0
        self.disengage("the parameters changed")

    def disengage(self, cause: str) -> None:
        """Stop and end control. The engage gesture must then be held from the start."""
        self.disengage_cause = cause
        self.is_engaged = self.is_following = False
        self._debouncer = Debouncer(self.parameters.hold_time, self.parameters.is_stop_label)
        self._joystick: Joystick | None = None
        self._hand_time = self._command_time = self._pose_time = -math.inf

    def engage(self, timestamp: float) -> None:
        if self.can_engage:
            self.is_engaged = True
            self._hand_time = self._command_time = timestamp

    def process_label(self, label: str, timestamp: float) -> str | None:
        """Update with one frame's `label`. Return the Trigger service to call, or None."""
        parameters = self.parameters
        self.apply_timeouts(timestamp)
        self.label, self.last_label_time = label, timestamp
        self._debouncer.process_label(label, timestamp)
        if not self.is_engaged:
            if (
                parameters.is_engage_label(label)
                and self._debouncer.is_stable_for(label, parameters.engage_time)
                and timestamp - self.operator_motion_time >= parameters.engage_time
            ):
                self.engage(timestamp)
            return None
        if self.is_following and parameters.is_stop_label(label):
            self.disengage(f"{label} ended following")
            return None
        if label != NONE:
            self._hand_time = timestamp
        if label == self._debouncer.held_label and (
            parameters.is_stop_label(label) or parameters.is_motion_label(label)
        ):
            self._command_time = timestamp
        self._drop_stale_joystick(timestamp)
        return self._fire_held_action(label, timestamp)

    def process_hand_pose(self, label: str, pose: HandPose | None, timestamp: float) -> None:
        """Update steering with the pose of the hand that shows `label`."""
        self.apply_timeouts(timestamp)
        if pose is None or label != self.held_label or not self.parameters.is_steering_label(label):
            return
        if self._joystick is None:
            self._joystick = Joystick(pose, timestamp)
        else:
            velocity = ZERO_VELOCITY if self.parameters.camera_fixed else self.target_velocity
            self._joystick.update_pose(pose, timestamp, velocity)
        self._pose_time = timestamp

    def process_position(self, position: Position | None, timestamp: float) -> None:
        """Update following with the position of the operator's body, if it is known."""
        self.apply_timeouts(timestamp)
        if position is not None and math.isfinite(sum(position)) and position[2] > 0:
            self._position = position, timestamp

    def process_movement(self, label: str, timestamp: float) -> str | None:
        """Fire the action of the operator's movement. Return the service to call, or None."""
        self.apply_timeouts(timestamp)
        return self._fire_action(label, timestamp) if self.is_engaged else None

    def apply_timeouts(self, timestamp: float) -> None:
        """Advance to `timestamp`, which should be no later than `deadline`."""
        for deadline, cause in self._get_timeouts():
            if timestamp >= deadline:
                self.disengage(cause)
                break
        self._debouncer.apply_timeout(timestamp)
        self._drop_stale_joystick(timestamp)

    @property
    def deadline(self) -> float:
        """The next time at which the state changes without any input."""
        if not self.is_engaged:
            return math.inf
        deadlines = [self._debouncer.deadline, *(time for time, _ in self._get_timeouts())]
        if self._joystick:
            deadlines.append(self._pose_time + self.parameters.label_timeout)
        return min(deadlines)

    @property
    def held_label(self) -> str | None:
        """The gesture that the operator holds, unless it is a stop gesture."""
        label = self._debouncer.held_label
        if not self.is_engaged or self.is_following or label is None or label in RESERVED:
            return None
        return None if self.parameters.is_stop_label(label) else label

    @property
    def stick(self) -> JoystickState | None:
        return self._joystick.state if self._joystick else None

    @property
    def gear(self) -> float:
        return self.parameters.gears[self._gear_index]

    @property
    def target_velocity(self) -> Velocity:
        """The requested velocity, in gear and within the speed limits."""
        if not self.is_engaged:
            return ZERO_VELOCITY
        parameters, stick, gear = self.parameters, self.stick, self.gear
        if self.is_following and (position := self._position[0]):
            velocity = compute_follow_velocity(position, parameters.follow_distance)
            gear = min(gear, 1.0)  # A higher gain could overshoot the distance.
        elif stick:
            is_forward = stick.forward > 0
            speed = parameters.steering_forward if is_forward else parameters.steering_backward
            velocity = Velocity(stick.forward * speed, 0.0, stick.turn * parameters.steering_turn)
        else:
            velocity = parameters.get_command(self.held_label or NONE).velocity
        return parameters.clamp_velocity(Velocity(*(value * gear for value in velocity)))

    def _get_timeouts(self) -> list[tuple[float, str]]:
        parameters = self.parameters
        timeouts = [(self.last_label_time + parameters.label_timeout, "the labels stopped")]
        if self.is_following:
            timeouts.append((self._position_deadline, "the operator's position is unknown"))
        elif self.is_engaged:
            timeouts += [
                (self._hand_time + parameters.no_hand_timeout, "the hand in control is gone"),
                (self._command_time + parameters.idle_timeout, "no command was given"),
            ]
        return timeouts

    @property
    def _position_deadline(self) -> float:
        return self._position[1] + min(
            self.parameters.label_timeout, MapperParameters.label_timeout
        )

    def _drop_stale_joystick(self, timestamp: float) -> None:
        if self._joystick and (
            timestamp >= self._pose_time + self.parameters.label_timeout
            or not self.parameters.is_steering_label(self.held_label or NONE)
        ):
            self._joystick = None

    def _fire_held_action(self, label: str, timestamp: float) -> str | None:
        """Fire the action of `label` once per showing."""
        if label == self._debouncer.held_label and label not in (*RESERVED, *self._fired_actions):
            self._fired_actions.clear()
        self._fired_actions = {
            fired_label: seen_time
            for fired_label, seen_time in self._fired_actions.items()
            if timestamp - seen_time < ACTION_REARM_TIME_S
        }
        if label in self._fired_actions:
            self._fired_actions[label] = timestamp
            return None
        command = self.parameters.get_command(label)
        is_held = self._debouncer.is_stable_for(label, self.parameters.action_time)
        if not (is_held and (command.action or command.service)):
            return None
        self._fired_actions[label] = timestamp
        return self._fire_action(label, timestamp)

    def _fire_action(self, label: str, timestamp: float) -> str | None:
        command = self.parameters.get_command(label)
        if command.action == Action.RELEASE:
            self.disengage(f"{label} released control")
        elif self.is_following:
            return None  # A walking person's hands are not commands.
        elif command.action == Action.NEXT_GEAR:
            self._gear_index = (self._gear_index + 1) % len(self.parameters.gears)
        elif command.action == Action.FOLLOW:
            if timestamp < self._position_deadline:
                self.is_following = True
            else:
                self.disengage("follow needs people:=true and the operator's body in view")
        return command.service or None
