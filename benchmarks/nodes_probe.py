"""Plays clips/held to the real nodes, and measures them from outside."""

import array
import multiprocessing
import os
import tempfile
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import rclpy
from geometry_msgs.msg import Twist
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import Image

from benchmarks.data import list_recordings, read_frames
from gesture_hri.nodes.support import messages, topics
from gesture_hri.profile.store import NO_PROFILE
from gesture_hri.simulation.sensor import Sensor
from gesture_hri.startup.config import CONFIG_DIRECTORY, CONSOLE
from gesture_hri.startup.isolation import isolate_ros_domain
from gesture_hri.startup.plan import make_plan
from gesture_hri.startup.supervisor import Supervisor

PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
STARTUP_TIMEOUT_S = 30.0


@dataclass(frozen=True)
class IntervalMetrics:
    """Measurements over one interval. CPU seconds and resident megabytes are per node."""

    sent_count: int
    label_count: int
    latencies_ms: np.ndarray
    cpu: dict[str, float]
    memory: dict[str, float]


class Probe:
    """A reliable `bgr8` camera and a robot, in one thread."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._node = Node("probe")
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self._node)
        self._clip = [frame for run in list_recordings("held") for _, frame in read_frames(run)]
        self._sensor = Sensor(sigma=1.0)
        width, height = size
        self._message = Image(width=width, height=height, step=3 * width, encoding="bgr8")
        self._message.data = array.array("B", bytes([128]) * (3 * width * height))
        canvas = np.frombuffer(self._message.data, np.uint8).reshape(height, width, 3)
        margin = (width - height * 4 // 3) // 2
        self._roi = canvas[:, margin : width - margin]
        self._publisher = self._node.create_publisher(
            Image, "camera/image_raw", QoSProfile(depth=5)
        )
        self._node.create_subscription(Twist, "cmd_vel", lambda _: None, 10)
        topics.LABELS.subscribe(self._node, self._on_label)
        self._sent_count = self._label_count = 0
        self._label_time = 0.0
        self._send_times: deque[tuple[int, float]] = deque(maxlen=3000)
        self._latencies: list[float] = []
        self.supervisor: Supervisor

    def wait_for_label(self) -> float:
        """Play until the first label, and return how many seconds that took."""
        start = time.monotonic()
        while not self.publish_frames(0.1).label_count:
            if time.monotonic() - start > STARTUP_TIMEOUT_S:
                raise RuntimeError(f"the nodes published no label within {STARTUP_TIMEOUT_S:g} s")
        return self._label_time - start

    def enable_latency_measurement(self) -> None:
        """Match labels to frames from now on. The recognizer must send a second message for it."""
        topics.RECOGNITION.subscribe(self._node, self._on_recognition)

    def publish_frames(self, seconds: float, rate: float = 30.0) -> IntervalMetrics:
        """Publish frames for `seconds` at `rate` per second."""
        sent_count, label_count, cpu = (
            self._sent_count,
            self._label_count,
            self._read_per_node(_read_cpu_seconds),
        )
        self._latencies = []
        deadline = start = time.monotonic()
        while deadline < start + seconds - 1e-6:
            self._publish_frame()
            deadline = max(deadline + 1 / rate, time.monotonic())
            while True:
                self._executor.spin_once(max(deadline - time.monotonic(), 0.0))
                if time.monotonic() >= deadline:
                    break
        self.supervisor.poll()
        return IntervalMetrics(
            self._sent_count - sent_count,
            self._label_count - label_count,
            1000 * np.array(self._latencies),
            {
                node: cpu_seconds - cpu[node]
                for node, cpu_seconds in self._read_per_node(_read_cpu_seconds).items()
            },
            self._read_per_node(_read_rss_megabytes),
        )

    def read_pss_megabytes(self) -> float:
        """Return the nodes' total proportional set size, which counts shared pages once."""
        return sum(self._read_per_node(_read_pss_megabytes).values())

    def _publish_frame(self) -> None:
        # The clip repeats; fresh noise keeps the freeze detector from rejecting it.
        frame = self._sensor.capture(self._clip[self._sent_count % len(self._clip)])
        cv2.resize(frame, self._roi.shape[1::-1], dst=self._roi)
        self._message.header.stamp = self._node.get_clock().now().to_msg()
        self._message.header.frame_id = str(self._sent_count)
        self._send_times.append((self._sent_count, time.monotonic()))
        self._publisher.publish(self._message)
        self._sent_count += 1

    def _on_label(self, _: str) -> None:
        self._label_count += 1
        self._label_time = time.monotonic()

    def _on_recognition(self, message: messages.RecognitionMessage) -> None:
        """A label has no header, but the recognition message that follows it has."""
        send_time = self._send_times[int(message.stamp[2]) - self._send_times[0][0]][1]
        receive_time = self._label_time if self._label_time > send_time else time.monotonic()
        self._latencies.append(receive_time - send_time)
        self._label_time = 0.0

    def _read_per_node(self, read: Callable[[Path], float]) -> dict[str, float]:
        processes = self.supervisor.processes
        return {node: read(Path(f"/proc/{process.pid}")) for node, process in processes.items()}


@contextmanager
def run_nodes(size: tuple[int, int], profile: bool, console: bool = False) -> Iterator[Probe]:
    """Run the nodes with their defaults; with `profile`, the camera uses fastdds/camera.xml."""
    isolate_ros_domain()
    cv2.setNumThreads(1)
    environment = dict(os.environ)
    if profile:
        os.environ[PROFILE_VARIABLE] = str(CONFIG_DIRECTORY / "fastdds" / "camera.xml")
    rclpy.init()
    probe = Probe(size)
    plan = make_plan({"console": console, "profile": NO_PROFILE}, {CONSOLE: {"port": 0}})
    with tempfile.TemporaryFile() as log, Supervisor(plan, environment, log) as probe.supervisor:
        yield probe
    rclpy.shutdown()


def call_in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call `function` in a new process, because Fast DDS reads its profiles once per process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _read_cpu_seconds(process: Path) -> float:
    fields = (process / "stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _read_pss_megabytes(process: Path) -> float:
    return int((process / "smaps_rollup").read_text().partition("Pss:")[2].split()[0]) * 1024 / 1e6


def _read_rss_megabytes(process: Path) -> float:
    return int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6
