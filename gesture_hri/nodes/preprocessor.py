"""gesture_preprocessor: camera frames in, tracked hands and people out."""

import time

import numpy as np
from rclpy.node import Node
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from gesture_hri.faults import Fault, FaultCode
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.camera_direct import DirectCamera
from gesture_hri.nodes.support.camera_info import CameraInfoSubscriber
from gesture_hri.nodes.support.camera_report import CameraReport
from gesture_hri.nodes.support.camera_subscriber import CameraSubscriber, get_stamp_seconds
from gesture_hri.nodes.support.camera_tuning import configure_camera_process
from gesture_hri.nodes.support.diagnostics import Report, publish_diagnostics
from gesture_hri.nodes.support.image_publisher import ImagePublisher
from gesture_hri.nodes.support.messages import DetectionsMessage, ModelInfo
from gesture_hri.nodes.support.parameters import declare_parameters
from gesture_hri.nodes.support.runner import run_node
from gesture_hri.parameters.preprocessor import PreprocessorParameters
from gesture_hri.results import Intrinsics, OperatorStatus
from gesture_hri.sources.encodings import orient_frame, orient_intrinsics
from gesture_hri.sources.stream_health import ArrivalTime, StreamMonitor
from gesture_hri.startup.config import PREPROCESSOR
from gesture_hri.vision.detector import Detector
from gesture_hri.vision.silhouette import validate_region

NO_RECOGNIZER = Fault(
    FaultCode.NO_RECOGNIZER, "waiting for gesture_recognizer, whose model chooses the front end"
)


class Preprocessor(Node):
    """Runs the front end that the recognizer's model needs on the newest frame."""

    def __init__(self) -> None:
        super().__init__(PREPROCESSOR)
        parameters = self._settings = declare_parameters(self, PreprocessorParameters)
        self._region = validate_region(parameters.region)
        self._uses_sim_time = self.get_parameter("use_sim_time").value
        self._detector: Detector | None = None
        self._detector_key: tuple[str, bool] | None = None
        self._operator_ids: tuple[int | None, int | None] = None, None
        self._monitor = StreamMonitor(
            parameters.max_delay, parameters.max_clock_offset, parameters.allow_still_frames
        )

        self._detections_publisher = topics.DETECTIONS.create_publisher(self)
        self._image_publisher = ImagePublisher(self)
        self._report = CameraReport(self)
        self._camera_info = CameraInfoSubscriber(self)
        topics.MODEL.subscribe(self, self._on_model)
        topics.OPERATOR_STATUS.subscribe(self, self._on_operator_status)
        self.create_service(Trigger, topics.LEARN_BACKGROUND, self._learn_background)
        publish_diagnostics(self, self._make_diagnostics)
        callbacks = self._on_frame, self._report.set_fault
        self._camera = (
            DirectCamera(self, parameters, *callbacks)
            if parameters.camera
            else CameraSubscriber(self, parameters.image_topic, *callbacks)
        )

    def close(self) -> None:
        """Release the camera."""
        self._camera.close()

    def _on_model(self, model: ModelInfo) -> None:
        previous_key, self._detector_key = self._detector_key, (model.frontend, model.needs_crops)
        if previous_key == self._detector_key:
            return
        self._detector = Detector(
            model.frontend,
            crops=model.needs_crops,
            people=self._settings.people,
            networks_dir=self._settings.networks_dir or None,
            region=self._region,
            threshold=self._settings.threshold,
        )
        self._report.set_fault(self._camera.fault)
        # Not earlier, or the first frames of a video file would be lost.
        if previous_key is None and isinstance(self._camera, DirectCamera):
            self._camera.start()

    def _on_operator_status(self, status: OperatorStatus) -> None:
        self._operator_ids = status.hand_id, status.person_id

    def _on_frame(self, header: Header, raw_frame: np.ndarray) -> None:
        if self._detector is None:
            return
        now, fault, intrinsics = time.monotonic(), None, None
        if isinstance(self._camera, CameraSubscriber):
            simulated = self.get_clock().now().nanoseconds / 1e9 if self._uses_sim_time else None
            arrival, source_id = ArrivalTime(now, time.time(), simulated), self._camera.source_id
            fault = self._monitor.check_latency(get_stamp_seconds(header), arrival, source_id)
            intrinsics = self._get_intrinsics(raw_frame, source_id)
        frame = orient_frame(raw_frame, self._settings.mirror, self._settings.rotate)
        if fault:  # A frame without hands stops the robot sooner than a timeout would.
            detections = self._detector.reject_frame(frame, now, fault)
        else:
            detections = self._detector.detect_frame(frame, now, *self._operator_ids)
            detections = self._monitor.reject_if_frozen(frame, detections)
        self._report.set_fault(detections.fault)
        message = DetectionsMessage(topics.get_stamp(header), detections, intrinsics)
        self._detections_publisher.publish(message)
        self._report.record_frame(self._camera.name, detections.image_size, time.monotonic() - now)
        self._image_publisher.publish_raw_image(header, frame)
        region = self._detector.region
        self._image_publisher.publish_annotated_image(header, frame, detections, region)

    def _get_intrinsics(self, raw_frame: np.ndarray, source_id: object) -> Intrinsics | None:
        size = raw_frame.shape[1], raw_frame.shape[0]
        raw = self._camera_info.get_intrinsics(self._camera.name, source_id, size)
        return raw and orient_intrinsics(raw, size, self._settings.mirror, self._settings.rotate)

    def _learn_background(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        if self._detector and self._detector.spec.has_background:
            self._detector.reset()
            response.success, response.message = True, "keep the region clear for a moment"
        else:
            response.message = "only the silhouette front end has a background"
        return response

    def _make_diagnostics(self) -> Report:
        if self._detector is None and not self._camera.fault:
            self._report.set_fault(NO_RECOGNIZER)
        values = {
            "camera": self._camera.name,
            "dropped frames": self._camera.dropped,
            "extra delay (ms)": 1000 * self._monitor.excess_latency,
        }
        return self._report.make_summary(values)


def main() -> int:
    """Run the node."""
    configure_camera_process()
    return run_node(Preprocessor, is_stage=True)
