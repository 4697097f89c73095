"""The live readings of the console's page."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.subscription import Subscription
from sensor_msgs.msg import CompressedImage

from gesture_hri.nodes.support import diagnostics, topics
from gesture_hri.nodes.support.robot_client import RobotClient
from gesture_hri.results import GestureEvent, Phase
from gesture_hri.startup.config import MAPPER, PREPROCESSOR, RECOGNIZER

LABEL_TIMEOUT_S = 0.7
REPORT_TIMEOUT_S = 2.5 * diagnostics.PERIOD
MOVEMENT_DISPLAY_TIME_S = 1.0
MAX_EVENT_COUNT = 5


class RobotMonitor:
    """The console's `Monitor`. It subscribes to per-frame topics only while there is a viewer."""

    def __init__(self, client: RobotClient) -> None:
        self.image = b""
        self._client = client
        self._messages: dict[str, tuple[float, Any]] = {}
        self._events: list[dict[str, Any]] = []
        self._subscriptions: list[Subscription] = []

    def set_image_callback(self, on_image: Callable[[], object] | None) -> None:
        self._client.run_on_executor(partial(self._replace_subscriptions, on_image))

    def get_readings(self) -> dict[str, Any]:
        recognition = self._get_latest("recognition", LABEL_TIMEOUT_S)
        # The status is latched, so only the diagnostics show that the mapper still runs.
        is_alive = any(self._get_latest(name, REPORT_TIMEOUT_S) for name in (MAPPER, "status"))
        status = self._get_latest("status") if is_alive else None
        preprocessor, recognizer = (
            self._get_latest(node, REPORT_TIMEOUT_S) or {} for node in (PREPROCESSOR, RECOGNIZER)
        )
        return {
            "state": status and status.state,
            "reason": status.reason if status else f"{MAPPER} does not respond",
            "velocity": status and status.velocity,
            "gear": status and status.gear,
            "label": recognition and recognition.label,
            "movement": self._get_latest("movement", MOVEMENT_DISPLAY_TIME_S),
            "confidence": recognition and recognition.confidence,
            "personCount": recognition and len(recognition.person_labels),
            "operatorDistance": recognition and recognition.position and recognition.position[2],
            "events": self._events,
            "rate": float(preprocessor.get("rate (Hz)", 0)),
            "latency": sum(
                float(each.get("latency (ms)", 0)) for each in (preprocessor, recognizer)
            ),
        }

    def _store_message(self, name: str, value: Any) -> None:
        self._messages[name] = time.monotonic(), value

    def _get_latest(self, name: str, max_age: float = math.inf) -> Any:
        receive_time, value = self._messages.get(name, (-math.inf, None))
        return value if time.monotonic() - receive_time <= max_age else None

    def _replace_subscriptions(self, on_image: Callable[[], object] | None) -> None:
        node = self._client.node
        while self._subscriptions:
            node.destroy_subscription(self._subscriptions.pop())
        if on_image is None:
            return

        def store_image(message: CompressedImage) -> None:
            self.image = bytes(message.data)
            on_image()

        self._subscriptions = [
            node.create_subscription(
                CompressedImage, topics.COMPRESSED_IMAGE, store_image, topics.KEEP_LAST_1_QOS
            ),
            node.create_subscription(DiagnosticArray, topics.DIAGNOSTICS, self._on_diagnostics, 50),
            topics.RECOGNITION.subscribe(node, partial(self._store_message, "recognition")),
            topics.EVENTS.subscribe(node, self._on_event),
            topics.STATUS.subscribe(node, partial(self._store_message, "status")),
        ]

    def _on_event(self, event: GestureEvent) -> None:
        if event.phase == Phase.ONCE:
            self._store_message("movement", event.label)
        if event.phase != Phase.END:
            entry = {"label": event.label, "isOperator": event.is_operator, "time": time.time()}
            self._events = [entry, *self._events][:MAX_EVENT_COUNT]

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        own_namespace = self._client.node.get_namespace().rstrip("/")
        for report in message.status:
            namespace, _, name = f"/{report.name}".rpartition("/")
            if namespace == own_namespace and name in (PREPROCESSOR, RECOGNIZER, MAPPER):
                self._store_message(name, {pair.key: pair.value for pair in report.values})
