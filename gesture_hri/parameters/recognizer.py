"""The parameters of gesture_recognizer."""

from dataclasses import dataclass

from gesture_hri.parameters.spec import define_parameter


@dataclass(frozen=True)
class RecognizerParameters:
    model: str = define_parameter(
        "", "a model file; empty selects a bundled model", is_dynamic=True, is_argument=True
    )
    classifier: str = define_parameter(
        "l12", "which bundled model", choices=("l12", "pca_lvq"), is_dynamic=True, is_argument=True
    )
    profile: str = define_parameter(
        "",
        "the profile directory; empty selects the namespace's own, and none selects no profile",
        is_dynamic=True,
        is_argument=True,
    )
    field_of_view: float = define_parameter(
        70.0, "degrees across the longer side, for positions without CameraInfo", 10, 170
    )
