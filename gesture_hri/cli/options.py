"""The options that several commands share, and their conversion to objects."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from gesture_hri.classifiers.registry import CLASSIFIERS
from gesture_hri.errors import GestureError
from gesture_hri.features.registry import FEATURE_TYPES
from gesture_hri.profile.store import BUNDLED_BASE, NO_BASE
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.sources.frames import ReadOptions
from gesture_hri.startup.arguments import add_parameter_flags
from gesture_hri.text import escape_unprintable
from gesture_hri.training.model_file import load_model, load_part, shipped_model
from gesture_hri.training.recordings import normalize_label
from gesture_hri.training.training_config import TrainingConfig
from gesture_hri.vision.frontends import DEFAULT_FRONTEND, FRONTENDS

DATA_HELP = "a directory with one subdirectory of images, videos or bags per label"
ARM_FEATURES = "body"
MOVEMENT_FEATURES = "trajectory"
FRONTEND_OPTIONS = ("region", "threshold", "networks_dir")


def add_camera_options(parser: argparse.ArgumentParser) -> None:
    """Add the camera and front end options, named like the preprocessor's parameters."""
    group = parser.add_argument_group("camera")
    add_parameter_flags(group, "image_topic", "mirror", "rotate", *FRONTEND_OPTIONS)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """Add the options for reading images, videos and bags."""
    parser.add_argument(
        "--sequence", action="store_true", help="track a directory's images as one video"
    )
    parser.add_argument(
        "--fps",
        type=make_range_parser(0.1, 1000.0),
        default=ReadOptions.fps,
        help="the frame rate of such a directory (default: %(default)g)",
    )
    add_camera_options(parser)


def add_training_options(parser: argparse.ArgumentParser, default_base: str) -> None:
    """Add the options for a model's base and components."""
    group = parser.add_argument_group("training")
    group.add_argument(
        "--base",
        metavar="MODEL",
        help=f"the model to add to: a file, {BUNDLED_BASE} or {NO_BASE} (default: {default_base})",
    )
    group.add_argument(
        "--remove",
        action="append",
        default=[],
        type=normalize_label,
        metavar="LABEL",
        help="leave out a gesture of that model; may be repeated",
    )
    group.add_argument("--classifier", choices=CLASSIFIERS, help="default: l12")
    group.add_argument("--frontend", choices=FRONTENDS, help="default: learned")
    group.add_argument(
        "--features",
        help="landmarks, hog, lbp, raw, or several as in hog+lbp "
        "(default: landmarks behind the learned front end, otherwise hog)",
    )
    group.add_argument(
        "--cell-size", type=int, metavar="PIXELS", help="of HOG and LBP (default: 8)"
    )


def add_part_options(parser: argparse.ArgumentParser) -> None:
    """Add the flags that set `part_features`: labels refer to that feature type, not to hands."""
    group = parser.add_mutually_exclusive_group()
    for flag, features, help_text in (
        ("--people", ARM_FEATURES, "the labels are arm poses"),
        ("--movements", MOVEMENT_FEATURES, "the labels are movements, one per clip"),
    ):
        group.add_argument(
            flag, action="store_const", dest="part_features", const=features, help=help_text
        )


def add_overwrite_option(parser: argparse.ArgumentParser) -> None:
    """Add the option to replace an existing model file."""
    parser.add_argument("--overwrite", action="store_true", help="replace MODEL if it exists")


def make_range_parser[Number: (int, float)](low: Number, high: Number) -> Callable[[str], Number]:
    """Return an argparse type for a number from `low` to `high`."""

    def parse_number(text: str) -> Number:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:g} to {high:g}, not {text}")
        return value

    return parse_number


def parse_user_path(text: str) -> Path:
    """Expand ~, which the shell does not do in --model=~/x."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on "~a.jpg")


def get_read_options(arguments: argparse.Namespace) -> ReadOptions:
    """Return the values of `add_input_options`."""
    topic = arguments.image_topic or ReadOptions.image_topic
    return ReadOptions(bool(arguments.mirror), arguments.rotate or 0, topic, arguments.fps)


def get_detector_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the `Detector` arguments among the values of `add_camera_options`."""
    return get_specified_options(arguments, FRONTEND_OPTIONS)


def open_model(name: str | None, classifier: str | None) -> Model:
    """Load the model file `name`, or else the classifier's bundled model."""
    if name in (None, BUNDLED_BASE):
        return load_model(shipped_model(classifier or ModelConfig.classifier))
    model = load_model(parse_user_path(str(name)))
    if classifier not in (None, model.model_config.classifier):
        raise GestureError(
            f"{name} is a {model.model_config.classifier} model; leave out --classifier"
        )
    return model


def open_selected_part(name: str, arguments: argparse.Namespace) -> Model:
    """Like `open_model`, but return the part that --people or --movements selects."""
    model = open_model(name, arguments.classifier)
    features = arguments.part_features
    return load_part(model, FEATURE_TYPES[features].part) if features else model


def get_model_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the `ModelConfig` arguments that the user specified."""
    return get_specified_options(arguments, ("frontend", "features", "classifier", "cell_size"))


def get_model_config_and_base(
    arguments: argparse.Namespace, default_base: str
) -> tuple[ModelConfig, Model | None]:
    """Return the values of `add_training_options`."""
    specified = get_model_options(arguments)
    if (name := arguments.base or default_base) != NO_BASE:
        base = open_model(name, arguments.classifier)
        if any(getattr(base.model_config, key) != value for key, value in specified.items()):
            raise GestureError(
                f"{name} has the {base.model_config.frontend} front end and "
                f"{base.model_config.features} features; "
                f"to use others, train from scratch with --base {NO_BASE}"
            )
        return base.model_config, base
    if not FRONTENDS[specified.get("frontend", DEFAULT_FRONTEND)].has_landmarks:
        specified.setdefault("features", "hog")
    return ModelConfig(**specified), None


def get_training_config(arguments: argparse.Namespace) -> TrainingConfig:
    """Return what to train: a model or one of its parts, by default from scratch."""
    model_config, base = get_model_config_and_base(arguments, NO_BASE)
    if arguments.part_features:
        if model_config.needs_crops:
            raise GestureError("--people and --movements need the learned front end and landmarks")
        model_config = ModelConfig(
            features=arguments.part_features, classifier=model_config.classifier
        )
        base = base and load_part(base, model_config.feature_entry.part)
    elif model_config.feature_entry.part:
        raise GestureError(f"for --features {model_config.features}, use --people or --movements")
    return TrainingConfig(model_config, base, tuple(arguments.remove))


def check_output(path: Path, overwrite: bool) -> None:
    """Raise GestureError, before training, if the model file cannot be written."""
    if path.is_dir():
        raise GestureError(
            f"{path} is a directory; name the model file, as in {path / 'model.npz'}"
        )
    if path.exists() and not overwrite:
        raise GestureError(f"{path} exists; choose another name, or add --overwrite to replace it")
    nearest = next(directory for directory in path.absolute().parents if directory.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise GestureError(f"cannot write {path}: {nearest} is not a writable directory")


def print_lines(*lines: str) -> None:
    """Print results to standard output."""
    for line in lines:
        print(escape_unprintable(line), flush=True)


def print_warnings(lines: Iterable[str]) -> None:
    """Print warnings to standard error."""
    for line in lines:
        print(escape_unprintable(line), file=sys.stderr)


def get_specified_options(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named options that the user set."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}
