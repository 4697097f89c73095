"""The mapper alone, fed with labels by another program."""

import signal
import sys
import time

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.srv import DescribeParameters
from rosgraph_msgs.msg import Clock
from std_srvs.srv import Trigger

from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.hold import Hold
from gesture_hri.nodes.support.messages import ModelInfo
from gesture_hri.startup.config import MAPPER, get_default_parameters
from gesture_hri.startup.processes import EXIT_CONFIG_ERROR
from support.fake_robot import RAISE_ON_FIST, ZERO_VELOCITY, FakeRobot, LabelDriver, get_velocity
from support.ros_harness import RosTestHarness


def start_driving(harness, message_type=Twist):
    robot, driver = FakeRobot(harness, message_type), LabelDriver(harness)
    driver.drive_robot(robot)
    return robot, driver


@pytest.fixture(scope="class")
def world():
    with RosTestHarness() as harness:
        table = {
            "gestures.thumb_left.linear.y": 1,
            "gestures.victory.service": "photo",
            "gestures.fist.service": "missing",
        }
        harness.start_node(MAPPER, **table)
        yield harness, FakeRobot(harness), LabelDriver(harness)


class TestOneMapper:
    def test_a_stop_is_a_few_zeros_and_then_silence(self, world):
        _, robot, driver = world
        driver.drive_robot(robot)
        start_time = time.monotonic()
        driver.show_label("none", 1)
        zeros = [
            c for c in robot.commands.get_since(start_time) if get_velocity(c) == ZERO_VELOCITY
        ]
        assert robot.velocity == ZERO_VELOCITY
        assert len(zeros) <= 5

    def test_a_holonomic_mapping_replaces_the_default_and_is_clamped(self, world):
        harness, robot, driver = world
        driver.drive_robot(robot, "thumb_left", (0, 0.22, 0))
        assert "gestures.thumb_left is past a speed limit" in harness.log

    def test_disabling_stops_the_robot_until_it_is_enabled(self, world):
        _, robot, driver = world
        driver.drive_robot(robot)
        driver.set_enabled(False)
        assert not driver.can_drive(robot)
        assert driver.states.last == "disabled"
        driver.set_enabled(True)
        driver.wait_for_state("idle")

    def test_teaching_holds_the_robot(self, world):
        harness, robot, driver = world
        driver.drive_robot(robot)
        with Hold(harness.node):
            assert not driver.can_drive(robot)
            harness.wait_for_log("Not moving: someone is teaching")
        driver.drive_robot(robot)

    def test_a_service_that_never_answers_is_called_once_and_delays_no_stop(self, world):
        harness, robot, driver = world
        with RosTestHarness(harness.namespace) as server:
            calls = []

            async def answer_never(*_):
                calls.append(server.node.create_client(Trigger, "nothing"))
                await calls[-1].call_async(Trigger.Request())

            server.node.create_service(Trigger, "photo", answer_never)
            harness.wait_until(harness.node.create_client(Trigger, "photo").service_is_ready)
            driver.drive_robot(robot)
            driver.show_until("victory", lambda: calls)
            driver.show_label("victory", 0.7)
            driver.drive_robot(robot)
            driver.show_label("palm")
            robot.wait_for_velocity(ZERO_VELOCITY)
            assert len(calls) == 1

    def test_a_missing_service_is_named(self, world):
        harness, _, driver = world
        driver.show_until("fist", lambda: "Cannot call missing" in harness.log)

    def test_a_new_gesture_can_be_mapped_at_run_time(self, world):
        harness, robot, driver = world
        assert harness.set_parameters(MAPPER, **{"gestures.ok.angular.z": -1}).successful
        driver.drive_robot(robot, "ok", (0, 0, -1))

    @pytest.mark.parametrize(
        ("name", "value", "expected"),
        [
            ("max_liner", 0.1, "did you mean 'max_linear'"),
            ("max_linear", float("nan"), "max_linear"),
            ("gestures.palm.linear.x", 0.1, "engage_label"),
            ("gestures.rock.service", "take a photo", "a ROS name"),
        ],
    )
    def test_a_bad_value_is_rejected_at_run_time(self, world, name, value, expected):
        result = world[0].set_parameters(MAPPER, **{name: value})
        assert not result.successful
        assert expected in result.reason

    def test_every_parameter_has_a_description_and_a_range(self, world):
        names = [name for name in get_default_parameters()[MAPPER] if "thumb_left" not in name]
        answer = world[0].call_service(
            DescribeParameters, f"{MAPPER}/describe_parameters", names=names
        )
        assert len(answer.descriptors) == len(names)
        assert all(d.description and d.additional_constraints for d in answer.descriptors)

    def test_diagnostics_give_the_reason(self, world):
        harness, _, driver = world
        arrays = harness.record_topic(topics.DIAGNOSTICS, DiagnosticArray)
        driver.show_label("none")
        name = f"{harness.namespace[1:]}/{MAPPER}"
        harness.wait_until(
            lambda: any(s.name == name and "no hand" in s.message for a in arrays for s in a.status)
        )

    def test_a_model_without_the_engage_label_cannot_drive_and_logs_the_cause(self, world):
        harness, robot, driver = world
        driver.drive_robot(robot)
        model = topics.MODEL.create_publisher(harness.node)
        model.publish(ModelInfo(["thumb_up", "open"], "learned", False, "mine.npz"))
        assert not driver.can_drive(robot)
        harness.wait_for_log("the model has no 'palm' gesture")
        assert "the model lacks: thumb_down" in harness.log


def test_a_stamped_robot_that_comes_up_later_gets_zeros_and_then_commands(harness):
    harness.start_node(MAPPER)
    harness.wait_for_log(f"nobody is subscribed to {harness.namespace}/cmd_vel")
    robot = FakeRobot(harness, TwistStamped)
    robot.wait_for_velocity(ZERO_VELOCITY)
    LabelDriver(harness).drive_robot(robot)
    assert robot.commands.last.header.stamp.sec == pytest.approx(time.time(), abs=5)


def test_a_robot_of_the_other_type_is_named(harness):
    FakeRobot(harness, TwistStamped)
    harness.start_node(MAPPER, stamped=False)
    harness.wait_for_log("only as geometry_msgs/msg/TwistStamped")


def test_commands_carry_a_paused_simulated_clock_which_cannot_keep_the_robot_moving(harness):
    clock, paused = harness.node.create_publisher(Clock, "/clock", 1), Clock()
    paused.clock.sec = 42
    harness.start_repeater(lambda: clock.publish(paused), rate=20)
    harness.start_node(MAPPER, use_sim_time=True)
    robot, driver = start_driving(harness, TwistStamped)
    assert robot.commands.last.header.stamp.sec == 42
    driver.source.stop()
    robot.wait_for_velocity(ZERO_VELOCITY)
    driver.wait_for_state("idle")


def test_two_robots_are_independent(harness):
    with RosTestHarness() as other:
        harness.start_node(MAPPER)
        other.start_node(MAPPER)
        bystander, states = FakeRobot(other), other.record_values(topics.STATES)
        bystander.wait_for_velocity(ZERO_VELOCITY)
        start_driving(harness)
        assert not bystander.has_moved_since(0)
        assert set(states) == {"idle"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_ends_the_mapper_with_a_zero(harness, number):
    mapper = harness.start_node(MAPPER)
    robot, _ = start_driving(harness)
    mapper.send_signal(number)
    assert mapper.wait(20) == 0
    robot.wait_for_velocity(ZERO_VELOCITY)
    assert "Traceback" not in harness.log


def test_an_exception_ends_the_mapper_with_a_zero(harness):
    mapper = harness.start_patched(MAPPER, RAISE_ON_FIST)
    robot, driver = start_driving(harness)
    driver.show_label("fist")
    assert mapper.wait(20) == 1
    robot.wait_for_velocity(ZERO_VELOCITY)
    assert "ZeroDivisionError" in harness.log


def test_after_sigkill_the_mapper_is_restarted_stops_the_robot_and_stays_disabled(harness):
    supervisor = harness.launch_nodes(nodes="mapper")
    harness.start_repeater(supervisor.poll)
    robot, driver = start_driving(harness, TwistStamped)
    supervisor.processes[MAPPER].kill()
    robot.wait_for_velocity(ZERO_VELOCITY)

    driver.set_enabled(False)
    driver.wait_for_state("disabled")
    state_count = len(driver.states)
    supervisor.processes[MAPPER].kill()
    harness.wait_until(lambda: driver.states[state_count:], "the new mapper")
    assert driver.states[state_count:] == ["disabled"]


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"max_liner": 0.1}, "did you mean 'max_linear'"),
        ({"max_linear": float("nan")}, "max_linear must be a number from 0 to 5"),
        ({"cmd_vel_topic": "cmd vel"}, "cmd_vel_topic must be a ROS name"),
    ],
)
def test_a_bad_parameter_is_rejected_at_start_in_one_line(harness, parameters, expected):
    assert harness.start_node(MAPPER, **parameters).wait(20) == EXIT_CONFIG_ERROR
    assert expected in harness.log
    assert "Traceback" not in harness.log


def test_mapper_loads_neither_opencv_nor_litert(harness):
    heavy = "{'cv2', 'ai_edge_litert', 'scipy', 'sklearn'}"
    code = f"import sys, gesture_hri.nodes.mapper; sys.exit(len({heavy} & set(sys.modules)))"
    assert harness.start_process([sys.executable, "-c", code]).wait(20) == 0
