"""The feature types by name. Each is imported when a model first uses it."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

from gesture_hri.features.feature_type import FeatureType
from gesture_hri.features.image import IMAGE_FEATURES

LANDMARKS = "landmarks"


class FeatureEntry(NamedTuple):
    """One feature type.

    Attributes:
        class_name: "module:class" of the `FeatureType`.
        needs_crops: Whether it reads `Hand.crop`. All others need the learned front end.
        part: Its key in `Model.parts`, or "" if it classifies hands.
    """

    class_name: str
    needs_crops: bool = False
    part: str = ""

    def import_class(self) -> type[FeatureType[Any]]:
        """Import and return the `FeatureType` subclass."""
        return resolve_name(self.class_name)


FEATURE_TYPES = {
    LANDMARKS: FeatureEntry("gesture_hri.features.hands:LandmarkFeatures"),
    **dict.fromkeys(IMAGE_FEATURES, FeatureEntry("gesture_hri.features.hands:CropFeatures", True)),
    "body": FeatureEntry("gesture_hri.features.body:BodyFeatures", part="arms"),
    "trajectory": FeatureEntry(
        "gesture_hri.features.trajectory:TrajectoryFeatures", part="movements"
    ),
}
