"""Real nodes in processes of their own, and a probe node that feeds and watches them."""

import os
import subprocess
import tempfile
import threading
import time
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path

import rclpy
import yaml
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.context import Context
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile

from gesture_hri.startup.plan import make_plan
from gesture_hri.startup.processes import SUPERVISED_VARIABLE
from gesture_hri.startup.supervisor import Supervisor, make_node_command

DEFAULT_TIMEOUT_S = 30.0
SERVICE_RETRY_INTERVAL_S = 5.0
DEEP_QUEUE_QOS = QoSProfile(depth=1000)
# Mapper parameters for tests in which CPU contention must not trigger the label watchdog.
LONG_LABEL_TIMEOUT = {"label_timeout": 0.5}


class Recording(list):
    """The messages of a topic; `times` holds when each arrived, by time.monotonic()."""

    def __init__(self):
        super().__init__()
        self.times = []

    def add(self, message):
        self.times.append(time.monotonic())
        self.append(message)

    @property
    def last(self):
        return self[-1] if self else None

    def get_since(self, start_time):
        return [message for at, message in zip(self.times, self, strict=False) if at >= start_time]


class Repeater:
    """Calls a function at a steady rate, in a thread, until stop()."""

    def __init__(self, action, rate):
        self.rate = rate
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(action,), daemon=True)
        self._thread.start()

    def _run(self, action):
        due_time = time.monotonic()
        while not self._stopped.wait(due_time - time.monotonic()):
            action()
            due_time = max(due_time + 1 / self.rate, time.monotonic())

    def stop(self):
        self._stopped.set()
        self._thread.join()


class RosTestHarness(ExitStack):
    """Runs its processes in one new namespace, and ends them. Isolate the domain first."""

    def __init__(self, namespace=None):
        super().__init__()
        self.namespace = namespace or f"/test_{uuid.uuid4().hex[:8]}"
        self.directory = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.output = self.enter_context((self.directory / "log").open("a"))
        self.supervisor = None
        context = Context()
        rclpy.init(args=[], context=context)
        self.callback(context.try_shutdown)
        self.node = Node("probe", namespace=self.namespace, context=context)
        self.callback(self.node.destroy_node)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(self.node)
        self._is_spinning = True
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()
        self.callback(self._stop_spinning)

    def _spin(self):
        while self._is_spinning:
            # A test thread may destroy an entity while the executor builds its wait set.
            with suppress(InvalidHandle):
                self._executor.spin_once()

    def _stop_spinning(self):
        self._is_spinning = False
        self._executor.create_task(lambda: None)
        self._thread.join()

    @property
    def log(self):
        """All that the nodes have printed."""
        return (self.directory / "log").read_text(errors="replace")

    def launch_nodes(self, extra_parameters=None, **arguments):
        """Start the nodes as `gesture-hri run` does; the arguments are the launch file's."""
        plan = make_plan({"namespace": self.namespace, **arguments}, extra_parameters)
        self.supervisor = self.enter_context(Supervisor(plan, output=self.output))
        return self.supervisor

    def start_node(self, node, **parameters):
        """Start one node, such as "gesture_mapper", as `ros2 run` does."""
        return self.start_patched(node, "", **parameters)

    def start_patched(self, node, patch, **parameters):
        """Start a node in a process that first runs the Python code `patch`, to inject a fault."""
        arguments = ["-r", f"__ns:={self.namespace}"]
        for name, value in parameters.items():
            text = yaml.safe_dump([value], default_flow_style=True, width=10**6).strip()[1:-1]
            arguments += ["-p", f"{name}:={text}"]
        command = make_node_command(node, *arguments)
        if patch:
            run_module = f"import runpy; runpy.run_module({command[2]!r}, run_name='__main__')"
            command[1:3] = ["-c", f"{patch}\n{run_module}"]
        return self.start_process(command, env={**os.environ, SUPERVISED_VARIABLE: "1"})

    def start_process(self, command, **options):
        """Start any program, with its output in the log."""
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=self.output, stderr=self.output, **options
        )
        self.callback(_terminate_process, process)
        return process

    def record_topic(self, topic, message_type, qos=DEEP_QUEUE_QOS):
        recording = Recording()
        recording.subscription = self.node.create_subscription(
            message_type, topic, recording.add, qos
        )
        return recording

    def record_values(self, topic):
        """Record the values on a `TypedTopic`, such as LABELS or STATES."""
        recording = Recording()
        qos = QoSProfile(depth=1000, durability=topic.qos.durability)
        recording.subscription = self.node.create_subscription(
            topic.message_type, topic.name, lambda m: recording.add(topic.deserialize(m)), qos
        )
        return recording

    def start_repeater(self, action, rate=30):
        repeater = Repeater(action, rate)
        self.callback(repeater.stop)
        return repeater

    def call_service(self, service_type, name, **fields):
        client = self.node.create_client(service_type, name)
        self.wait_until(client.service_is_ready, f"the service {name}")
        futures, retry_time = [], 0.0

        def get_response():
            # Fast DDS drops a response if the server has not yet discovered the new client.
            nonlocal retry_time
            if time.monotonic() >= retry_time:
                futures.append(client.call_async(service_type.Request(**fields)))
                retry_time = time.monotonic() + SERVICE_RETRY_INTERVAL_S
            return next((future.result() for future in futures if future.done()), None)

        return self.wait_until(get_response, f"an answer from {name}")

    def set_parameters(self, node, **values):
        """Set a running node's parameters at once; the result has `successful` and `reason`."""
        parameters = [Parameter(key, value=v).to_parameter_msg() for key, v in values.items()]
        service = f"{node}/set_parameters_atomically"
        return self.call_service(SetParametersAtomically, service, parameters=parameters).result

    def wait_until(self, condition, description="the condition", timeout=DEFAULT_TIMEOUT_S):
        """Wait until `condition()` is true and return it, or fail with the nodes' log."""
        deadline = time.monotonic() + timeout
        while not (result := condition()):
            assert time.monotonic() < deadline, f"timed out waiting for {description}\n{self.log}"
            time.sleep(0.01)
        return result

    def wait_for_log(self, text):
        self.wait_until(lambda: text in self.log, f"{text!r} in the log")


def _terminate_process(process):
    process.terminate()
    try:
        process.wait(10)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
