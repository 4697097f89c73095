import pytest

from gesture_hri.control.state import State
from gesture_hri.faults import Fault, FaultCode
from gesture_hri.simulation.demo import STARTUP_TIMEOUT_S, DemoSimulation
from gesture_hri.simulation.progress_logger import ProgressLogger
from gesture_hri.simulation.robot import Robot


@pytest.fixture
def simulation():
    simulation = DemoSimulation(Robot(), None, None, ProgressLogger(print))
    simulation.advance_time(is_teaching=False, time=0)
    return simulation


def test_missing_camera_fails_only_before_first_label(simulation):
    simulation.camera_fault = Fault(FaultCode.NO_CAMERA, "any text")
    assert simulation.failure == "any text"
    simulation.label, simulation.state = "none", State.IDLE
    simulation.advance_time(is_teaching=False, time=1)
    assert (simulation.failure, simulation.is_finished) == ("", False)


def test_end_of_video_finishes_without_failure(simulation):
    simulation.camera_fault = Fault(FaultCode.END_OF_VIDEO, "any text")
    assert (simulation.failure, simulation.is_finished) == ("", True)


def test_startup_timeout_reports_camera_fault(simulation):
    simulation.camera_fault = Fault(FaultCode.INVALID_FRAME, "any text")
    assert simulation.failure == ""
    simulation.advance_time(is_teaching=False, time=STARTUP_TIMEOUT_S + 1)
    assert simulation.failure.endswith("any text")
