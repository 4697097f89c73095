"""The learned front end: hands, and optionally people, as landmarks from neural networks."""

from itertools import count

import cv2
import numpy as np

from gesture_hri.results import CROP_SIDE, Detections, Hand, Person
from gesture_hri.vision.frontends import FrontEndOptions, Priority
from gesture_hri.vision.hands.detector import HandDetector
from gesture_hri.vision.hands.landmarks import HandObservation
from gesture_hri.vision.hands.scheduler import SearchSettings
from gesture_hri.vision.hands.still import StillSearch
from gesture_hri.vision.hands.stream import HandStream
from gesture_hri.vision.people.detector import PersonDetector
from gesture_hri.vision.people.ownership import assign_hands, get_hand_rois
from gesture_hri.vision.roi import RotatedRoi
from gesture_hri.vision.tracking.camera_motion import CameraMotion

# In a smaller ROI a finger is about one pixel wide, so the networks guess the pose.
MIN_READABLE_SIDE_PX = 18


class LearnedFrontEnd:
    """A change of `search_settings` applies from the next `reset`."""

    region = None

    def __init__(self, options: FrontEndOptions) -> None:
        self.hand_detector = HandDetector()
        self.search_settings = SearchSettings()
        self._person_detector = PersonDetector(options.networks_dir) if options.people else None
        self._options = options
        self._ids = count(1)
        self._camera: CameraMotion | None = None

    def detect_image(self, image: np.ndarray) -> Detections:
        people = self._person_detector.detect_image(image) if self._person_detector else ()
        if not self._options.hands:
            return Detections((), people)
        hands = tuple(
            self._make_hand(image, next(self._ids), hand, hand.right_hand_probability)
            for hand in StillSearch(self.hand_detector, image).detect_hands(get_hand_rois(people))
        )
        return Detections(assign_hands(hands, people) if people else hands, people)

    def detect_frame(self, frame: np.ndarray, timestamp: float, priority: Priority) -> Detections:
        if self._camera is None or self._camera.frame_size != frame.shape[1::-1]:
            self._camera = CameraMotion(frame)
            self._stream = HandStream(
                self.hand_detector, self._camera, self._ids, self.search_settings, frame
            )
        camera, stream = self._camera, self._stream
        camera.update(frame, timestamp, (track.observation.box for track in stream.tracker.tracks))
        people: tuple[Person, ...] = ()
        if detector := self._person_detector:
            people = detector.detect_frame(frame, timestamp, priority.person_id, camera.shift)
        hands = tuple(
            self._make_hand(frame, track.id, track.observation, track.right_hand_probability)
            for track in stream.process_frame(
                frame, timestamp, priority.hand_id, get_hand_rois(people)
            )
        )
        hands = assign_hands(hands, people) if people else hands
        return Detections(hands, people, camera_offset=camera.offset)

    def reset(self) -> None:
        self._camera = None
        if self._person_detector:
            self._person_detector.reset()

    def _make_hand(
        self, frame: np.ndarray, hand_id: int, hand: HandObservation, right_hand_probability: float
    ) -> Hand:
        if hand.roi.side < MIN_READABLE_SIDE_PX:
            hand = hand.mark_unconfirmed()
        box, crop = hand.box, None
        if self._options.crops:
            square = RotatedRoi(*box.center, 1.25 * max(box.width, box.height, 1))
            crop = cv2.cvtColor(square.crop_image(frame, CROP_SIDE), cv2.COLOR_BGR2GRAY)
        return Hand(hand_id, box, hand.landmarks, right_hand_probability, crop, hand.score)
