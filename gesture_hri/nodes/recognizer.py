"""gesture_recognizer: detections in; the operator's label, the scene and events out."""

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rclpy.node import Node

from gesture_hri.control.state import State
from gesture_hri.errors import GestureError
from gesture_hri.labels import ARM_LABELS, MOVEMENT_LABELS, NONE
from gesture_hri.nodes.support import topics
from gesture_hri.nodes.support.diagnostics import OK, PERIOD, WARN, Report, publish_diagnostics
from gesture_hri.nodes.support.messages import (
    DetectionsMessage,
    MappingInfo,
    ModelInfo,
    RecognitionMessage,
)
from gesture_hri.nodes.support.parameters import add_change_callback, declare_parameters
from gesture_hri.nodes.support.runner import create_steady_timer, run_node
from gesture_hri.nodes.support.scene_publisher import ScenePublisher
from gesture_hri.nodes.support.trial_model import TrialModelSubscriber
from gesture_hri.parameters.mapper import LabelRoles
from gesture_hri.parameters.recognizer import RecognizerParameters
from gesture_hri.parameters.spec import get_specs
from gesture_hri.profile.selection import ModelOrigin, ModelSelection, select_model
from gesture_hri.recognition.geometry import make_intrinsics
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.stage import RecognitionStage
from gesture_hri.startup.config import RECOGNIZER


class Recognizer(Node):
    """Wires a `RecognitionStage` to ROS, and publishes one label per frame."""

    def __init__(self) -> None:
        super().__init__(RECOGNIZER)
        self._settings = declare_parameters(self, RecognizerParameters)
        self._mapper_state: State | None = None
        self._label = NONE
        self._frame_index, self._is_idle = -math.inf, True
        self._frame_count, self._busy_time = 0, 0.0
        self._label_publisher = topics.LABELS.create_publisher(self)
        self._recognition_publisher = topics.RECOGNITION.create_publisher(self)
        self._operator_publisher = topics.OPERATOR_STATUS.create_publisher(self)
        self._model_publisher = topics.MODEL.create_publisher(self)
        self._scene_publisher = ScenePublisher(self)
        selection = self._load_model(self._settings, "")
        self._stage = RecognitionStage(selection.model)
        self._announce_model(selection)

        self._trial = TrialModelSubscriber(self, lambda path: self._switch_model({}, path))
        add_change_callback(self, lambda changes: self._switch_model(changes, self._trial.path))
        topics.STATES.subscribe(self, self._on_state)
        topics.MAPPING.subscribe(self, self._on_mapping)
        topics.DETECTIONS.subscribe(self, self._on_detections)
        publish_diagnostics(self, self._get_diagnostics)
        create_steady_timer(self, PERIOD, self._end_idle_stream)

    def close(self) -> None:
        self._end_stream()

    def _load_model(self, settings: RecognizerParameters, trial_model: str) -> ModelSelection:
        return select_model(
            settings.model, settings.classifier, settings.profile, self.get_namespace(), trial_model
        )

    def _announce_model(self, selection: ModelSelection) -> None:
        self._selection = selection
        model = selection.model
        info = ModelInfo(
            model.labels,
            model.model_config.frontend,
            model.model_config.needs_crops,
            str(selection.path),
            selection.origin,
            selection.profile,
            selection.commands,
            model.button_labels,
            _get_part_labels(model, "arms", ARM_LABELS),
            _get_part_labels(model, "movements", MOVEMENT_LABELS),
            is_trial=selection.origin == ModelOrigin.TRIAL,
        )
        self._model_publisher.publish(info)
        self.get_logger().info(selection.describe())

    def _switch_model(self, changes: dict[str, Any], trial_model: str) -> None:
        specs = get_specs(RecognizerParameters)
        values = {name: specs[name].validate(name, value) for name, value in changes.items()}
        settings = replace(self._settings, **values)
        if settings.model and "classifier" in changes and "model" not in changes:
            raise GestureError("classifier selects a bundled model; set model to '' first")
        # The robot must not drive on the last label while the model loads.
        self._label_publisher.publish(NONE)
        selection = self._load_model(settings, trial_model)
        frontend, running = (each.model.model_config.frontend for each in (selection, self._stage))
        if frontend != running:
            raise GestureError(
                f"{selection.path} is for the {frontend} front end, but the {running} one is "
                "running; start the nodes again with that model"
            )
        self._end_stream()
        self._settings, self._stage.model = settings, selection.model
        self._announce_model(selection)

    def _end_stream(self) -> None:
        self._scene_publisher.publish_events(self._stage.end_stream())

    def _end_idle_stream(self) -> None:
        if self._is_idle:
            self._end_stream()
        self._is_idle = True

    def _on_state(self, state: State) -> None:
        if self._mapper_state is None and state.has_operator:
            self._end_stream()  # Control was taken before this node started.
        self._mapper_state = state

    def _on_mapping(self, mapping: MappingInfo) -> None:
        labels = mapping.engage_label, mapping.stop_label
        self._stage.set_roles(LabelRoles(*labels, mapping.engage_time, mapping.commands))

    def _on_detections(self, frame: DetectionsMessage) -> None:
        start_time, detections = time.monotonic(), frame.detections
        if detections.frame_index <= self._frame_index:
            self.get_logger().info(
                "The frame index went back: the preprocessor restarted, or two are running",
                throttle_duration_sec=10.0,
            )
            self._end_stream()  # Another tracker's ids mean other hands.
        self._frame_index, self._is_idle = detections.frame_index, False
        # For a few frames after a switch of model, the preprocessor may send no crops yet.
        if self._stage.model.model_config.needs_crops:
            hands = tuple(hand for hand in detections.hands if hand.crop is not None)
            detections = replace(detections, hands=hands)
        intrinsics = frame.intrinsics or make_intrinsics(
            detections.image_size, self._settings.field_of_view
        )
        self._stage.intrinsics = intrinsics
        is_engaged = self._mapper_state is not None and self._mapper_state.has_operator
        result = self._stage.process_frame(detections, is_engaged)

        self._label = result.label
        self._operator_publisher.publish_if_changed(result.operator)
        self._label_publisher.publish(result.label)
        if self._recognition_publisher.has_subscribers:
            self._recognition_publisher.publish(RecognitionMessage.from_result(frame, result))
        self._scene_publisher.publish_result(frame, result, intrinsics)
        self._frame_count += 1
        self._busy_time += time.monotonic() - start_time

    def _get_diagnostics(self) -> Report:
        frame_count, busy_time = self._frame_count, self._busy_time
        self._frame_count, self._busy_time = 0, 0.0
        values = {
            "rate (Hz)": frame_count / PERIOD,
            "latency (ms)": 1000 * busy_time / max(frame_count, 1),
            "label": self._label,
            "model": self._selection.path,
        }
        if not frame_count:
            return WARN, "no frames from the preprocessor", values
        return OK, "recognizing", values


def _get_part_labels(model: Model, part: str, bundled_labels: Sequence[str]) -> Sequence[str]:
    return model.parts[part].labels if part in model.parts else bundled_labels


def main() -> int:
    return run_node(Recognizer, is_stage=True)
