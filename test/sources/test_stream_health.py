import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gesture_hri.faults import FaultCode
from gesture_hri.sources.stream_health import ArrivalTime, FrameLossMonitor, StreamMonitor

EPOCH = 1.8e9


class Receiver:
    """Feeds frames at 30 fps to a StreamMonitor with the default parameters."""

    def __init__(self, max_delay=0.5, max_clock_offset=0.9):
        self.monitor = StreamMonitor(max_delay, max_clock_offset, allow_still_frames=False)
        self.time = 100.0
        self.epoch = EPOCH

    def receive(self, duration, stamp_clock, simulated_clock=lambda _: None, source_id=0):
        """Return the fault of each frame; the clocks are functions of the monotonic time."""
        faults = []
        for _ in range(round(30 * duration)):
            self.time += 1 / 30
            arrival = ArrivalTime(self.time, self.epoch + self.time, simulated_clock(self.time))
            faults.append(self.monitor.check_latency(stamp_clock(self.time), arrival, source_id))
        return faults


def make_clock(offset):
    return lambda time: time + offset


@settings(max_examples=50)
@given(st.floats(-1e6, 0.95) | st.floats(100, EPOCH))
def test_small_offset_or_other_epoch_is_accepted(age):
    assert not any(Receiver().receive(3, make_clock(EPOCH - age)))


def test_zero_stamps_are_accepted():
    assert not any(Receiver().receive(10, lambda _: 0))


@settings(max_examples=25)
@given(st.floats(1.45, 89))
def test_old_stamps_are_rejected_from_first_frame(age):
    faults = Receiver().receive(10, make_clock(EPOCH - age))
    assert {fault.code for fault in faults} == {FaultCode.CAMERA_LAGGING}
    assert all(
        word in faults[0].message for word in ("delayed", "clock differs", "max_clock_offset")
    )


@pytest.mark.parametrize(
    "parameters", [{"max_clock_offset": 2}, {"max_delay": 2}, {"max_delay": 0}]
)
def test_parameters_allow_old_stamps(parameters):
    assert not any(Receiver(**parameters).receive(3, make_clock(EPOCH - 2)))


def test_old_stamps_recover_when_clocks_are_synchronized():
    receiver = Receiver()
    assert all(receiver.receive(1, make_clock(EPOCH - 5)))
    assert not any(receiver.receive(1, make_clock(EPOCH)))


def test_step_of_this_hosts_clock_is_no_delay():
    receiver = Receiver()
    receiver.receive(1, make_clock(EPOCH))
    receiver.epoch += 30
    assert not any(receiver.receive(5, make_clock(EPOCH)))


@settings(max_examples=25)
@given(st.floats(0.05, 0.9), st.sampled_from([0, EPOCH]))
def test_growing_backlog_is_rejected_and_never_becomes_baseline(growth, epoch):
    faults = Receiver().receive(20, lambda time: epoch + time - growth * (time - 100))
    assert all(faults[int(30 * 0.55 / growth) + 1 :])


@pytest.mark.parametrize("epoch", [0, EPOCH])
def test_backlog_after_stall_is_rejected_until_drained(epoch):
    receiver = Receiver()
    receiver.receive(1, make_clock(epoch))
    receiver.time += 4
    assert all(receiver.receive(60, make_clock(epoch - 4)))
    assert not any(receiver.receive(1, make_clock(epoch)))


@pytest.mark.parametrize("epoch", [0, EPOCH])
def test_repeated_small_steps_do_not_accumulate(epoch):
    receiver = Receiver()
    for delay in 0, 0.8, 1.6:
        receiver.time += 0.8
        faults = receiver.receive(5, make_clock(epoch - delay))
    assert all(faults)


@settings(max_examples=50)
@given(st.floats(0, 10), st.sampled_from([0, EPOCH]), st.integers(0, 1), st.floats(0.5, 0.89))
def test_restart_with_earlier_stamps_recovers_within_three_seconds(pause, epoch, source_id, step):
    receiver = Receiver()
    receiver.receive(1, make_clock(epoch))
    receiver.time += pause
    assert not any(receiver.receive(5, make_clock(epoch - step), source_id=source_id)[75:])


def test_stamps_that_step_back_two_seconds_stay_rejected():
    receiver = Receiver()
    receiver.receive(1, make_clock(EPOCH))
    assert all(receiver.receive(10, make_clock(EPOCH - 2)))


@pytest.mark.parametrize(
    "lead_time", [-0.2, 0, 0.2], ids=["clock first", "together", "stamp first"]
)
@pytest.mark.parametrize("jump", [30, -30, 3600])
def test_simulated_clock_jump_recovers_within_three_seconds(jump, lead_time):
    def jump_at(jump_time):
        return lambda time: time + jump * (time > jump_time)

    faults = Receiver().receive(8, jump_at(102 - lead_time), jump_at(102))
    assert not any(faults[:50] + faults[145:])


def test_slow_simulator_is_measured_against_its_clock():
    receiver = Receiver()
    assert not any(receiver.receive(10, lambda time: time / 10, lambda time: time / 10))
    assert receiver.receive(10, lambda _: 11.0, lambda time: time / 10)[-1]


def test_real_camera_beside_simulated_clock_uses_system_time():
    assert not any(Receiver().receive(10, make_clock(EPOCH), lambda time: time / 10))


def test_clocks_may_drift_apart_for_hours():
    monitor = StreamMonitor(0.5, 0.9, allow_still_frames=False)
    arrivals = (ArrivalTime(time, EPOCH + time) for time in range(36000))
    assert not any(monitor.check_latency(EPOCH + 0.9999 * t.monotonic, t) for t in arrivals)


@pytest.mark.parametrize("has_sequence_numbers", [True, False], ids=["Fast DDS", "Cyclone DDS"])
@pytest.mark.parametrize(
    ("indices", "idle_time", "is_lossy"),
    [
        (range(1, 200), 0.03, False),
        ([*range(1, 50), *range(60, 70)], 0.03, False),
        ([n for n in range(1, 999) if n % 20], 0.03, False),
        ([n for n in range(1, 999) if n < 20 or n % 5 < 2], 0.0, False),
        ([n for n in range(1, 99) if n < 20 or n % 5 < 2], 0.06, True),
        ([*range(1, 20), *range(20, 60, 2)], 0.06, True),
    ],
    ids=["complete", "one stall", "a few", "overload", "three in five", "every other"],
)
def test_lost_frames_are_counted(indices, idle_time, is_lossy, has_sequence_numbers):
    monitor, random = FrameLossMonitor(), np.random.default_rng(0)
    missing_count = sum(
        monitor.count_missing_frames(
            index if has_sequence_numbers else None,
            EPOCH + index / 30 + random.uniform(0, 0.002),
            idle_time,
        )
        for index in indices
    )
    assert (missing_count, monitor.is_lossy) == (indices[-1] - len(indices), is_lossy)
