"""The components of a model. The file stores them, so training and inference cannot disagree."""

from collections.abc import Collection
from dataclasses import dataclass

from gesture_hri.classifiers.registry import CLASSIFIERS, Classifier
from gesture_hri.errors import GestureError
from gesture_hri.features.image import IMAGE_FEATURES
from gesture_hri.features.registry import FEATURE_TYPES, LANDMARKS, FeatureEntry
from gesture_hri.results import CROP_SIDE
from gesture_hri.vision.frontends import DEFAULT_FRONTEND, FRONTENDS

_CELL_SIZES = range(4, CROP_SIDE // 2 + 1)


@dataclass(frozen=True)
class ModelConfig:
    """Raises GestureError unless the components exist and fit together.

    Attributes:
        frontend: One of `FRONTENDS`.
        features: One of `FEATURE_TYPES`, or image features joined by "+", such as "hog+lbp".
        classifier: One of `CLASSIFIERS`.
        cell_size: The side in pixels of a HOG or LBP cell.
    """

    frontend: str = DEFAULT_FRONTEND
    features: str = LANDMARKS
    classifier: str = "l12"
    cell_size: int = 8

    def __post_init__(self) -> None:
        _check_name("front end", self.frontend, FRONTENDS)
        _check_name("classifier", self.classifier, CLASSIFIERS)
        names = self.features.split("+")
        if len(names) > len(set(names)):
            raise GestureError(f"the features {self.features} name one feature twice")
        for name in names:
            _check_name("feature", name, FEATURE_TYPES)
            if FEATURE_TYPES[name].needs_crops:
                continue
            if len(names) > 1:
                raise GestureError(f"{name} cannot be joined with other features: {self.features}")
            if not FRONTENDS[self.frontend].has_landmarks:
                raise GestureError(
                    f"the front end {self.frontend} provides no {name} features; "
                    f"choose from {', '.join(IMAGE_FEATURES)}"
                )
        if self.cell_size not in _CELL_SIZES:
            raise GestureError(
                f"the cell size must be {_CELL_SIZES[0]} to {_CELL_SIZES[-1]}, not {self.cell_size}"
            )

    @property
    def feature_entry(self) -> FeatureEntry:
        return FEATURE_TYPES[self.features.partition("+")[0]]

    @property
    def classifier_type(self) -> type[Classifier]:
        return CLASSIFIERS[self.classifier]

    @property
    def needs_crops(self) -> bool:
        return self.feature_entry.needs_crops


def _check_name(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise GestureError(f"there is no {kind} {name!r}; choose from {', '.join(choices)}")
