"""gesture-hri evaluate: recall, false accepts, a confusion plot and the misclassified frames."""

import argparse
import json
import warnings
from functools import partial
from operator import attrgetter
from pathlib import Path

from gesture_hri.cli import options
from gesture_hri.cli.train import detect_examples, open_dataset, read_examples
from gesture_hri.errors import GestureError
from gesture_hri.extras import require_extra
from gesture_hri.labels import NONE, RESERVED
from gesture_hri.pipeline import Pipeline
from gesture_hri.recognition.model import Model
from gesture_hri.text import format_listing
from gesture_hri.training.cross_validation import (
    DEFAULT_FOLD_COUNT,
    Predictor,
    assign_folds,
    cross_validate,
    predict_labels,
)
from gesture_hri.training.dataset import group_samples_by_label, list_label_directories
from gesture_hri.training.evaluation import Evaluation
from gesture_hri.training.movement_dataset import predict_movement_labels

CONFUSION_FILE = "gesture-confusion.png"
MISTAKES_FILE = "gesture-mistakes.png"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Without --model: if DATA holds the directories train and test, a model trained on one is "
        "tested on the other; if DATA is named test or has only bundled gestures, the bundled "
        "model is tested; otherwise DATA is cross-validated."
    )
    parser.add_argument(
        "data",
        nargs="+",
        type=options.parse_user_path,
        metavar="DATA",
        help=f"{options.DATA_HELP}; each DATA gets its own report",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--model", help=f"the model to test: a file, or {options.BUNDLED_BASE}")
    mode.add_argument(
        "--cross-validate", action="store_true", help="train on some of DATA and test on the rest"
    )
    parser.add_argument(
        "--folds",
        type=options.make_range_parser(2, 100),
        default=DEFAULT_FOLD_COUNT,
        help="default: %(default)s",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=options.parse_user_path,
        default=Path(),
        metavar="DIR",
        help=f"the directory for {CONFUSION_FILE} and {MISTAKES_FILE} (default: the current one)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object per DATA")
    options.add_training_options(parser, options.NO_BASE)
    options.add_part_options(parser)
    options.add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    require_extra("plots")
    for data in arguments.data:
        list_label_directories(data)  # A mistyped path fails before any data set is read.
    arguments.output.mkdir(parents=True, exist_ok=True)
    summary: list[str] = []
    for number, data in enumerate(arguments.data, 1):
        method, evaluation = _evaluate_dataset(data, arguments)
        if arguments.json:
            print(json.dumps({"method": method, "data": str(data), **evaluation.to_json()}))
        else:
            options.print_lines(*([""] if summary else []), method, "", *evaluation.to_table())
        _write_plots(evaluation, f"-{number}" if len(arguments.data) > 1 else "", arguments)
        recall, false_accepts = evaluation.compute_recall(), evaluation.compute_false_accepts()
        summary.append(f"{data}: recall {recall}, false accepts {false_accepts}")
    if len(summary) > 1 and not arguments.json:
        options.print_lines("", *format_listing("Data sets", summary))
    return 0


def _write_plots(evaluation: Evaluation, stem_suffix: str, arguments: argparse.Namespace) -> None:
    from gesture_hri.training import plots

    paths = (arguments.output / name for name in (CONFUSION_FILE, MISTAKES_FILE))
    confusion_path, mistakes_path = (path.with_stem(path.stem + stem_suffix) for path in paths)
    with warnings.catch_warnings():
        # A label that the font cannot draw is complete in the printed table.
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        plots.plot_confusion(evaluation, confusion_path)
        plots.plot_misclassifications(
            evaluation, options.get_read_options(arguments), mistakes_path
        )
    if not arguments.json:
        options.print_lines(f"Wrote {confusion_path} and {mistakes_path}")


def _evaluate_dataset(data: Path, arguments: argparse.Namespace) -> tuple[str, Evaluation]:
    """Return a description of the method, and the result."""
    labels = {directory.name for directory in list_label_directories(data)}
    is_split = {"train", "test"} <= labels
    components = options.get_model_options(arguments).keys() - {"classifier"}
    is_training = bool(components or arguments.base or arguments.remove or arguments.cross_validate)
    if arguments.model:
        if is_training:
            raise GestureError("--model tests a trained model; leave out the training options")
        model = options.open_selected_part(arguments.model, arguments)
        directory = data / "test" if is_split else data
        return _test_model(model, f"The model {arguments.model}", directory, arguments)
    if is_split and not arguments.cross_validate:
        return _train_and_test(data, arguments)
    if not is_training:
        bundled = options.open_selected_part(options.BUNDLED_BASE, arguments)
        if labels <= {*bundled.labels, *RESERVED} or data.absolute().name == "test":
            options.print_warnings(["To test a model trained on this data, add --cross-validate"])
            return _test_model(bundled, "The bundled model", data, arguments)
    return _cross_validate_directory(data / "train" if is_split else data, arguments)


def _get_predictor(arguments: argparse.Namespace) -> Predictor:
    has_movements = arguments.part_features == options.MOVEMENT_FEATURES
    return predict_movement_labels if has_movements else predict_labels


def _test_model(
    model: Model, name: str, directory: Path, arguments: argparse.Namespace
) -> tuple[str, Evaluation]:
    dataset = open_dataset(directory, model.model_config, arguments)
    dataset.check_not_empty()
    if arguments.part_features:
        examples = detect_examples(dataset, model.model_config, arguments)
        results = list(zip(examples, _get_predictor(arguments)(model, examples), strict=True))
    else:
        make_pipeline = partial(Pipeline, model, **options.get_detector_options(arguments))
        frames = dataset.process_frames(
            make_pipeline, attrgetter("hand"), options.get_read_options(arguments), progress=True
        )
        results = [(example, result.label) for example, result in frames]
        options.print_warnings(dataset.warnings)
    if not results:
        raise GestureError(f"no frame could be read from {directory}")
    return f"{name}, tested on {directory}", Evaluation(results, model.labels)


def _train_and_test(data: Path, arguments: argparse.Namespace) -> tuple[str, Evaluation]:
    training_config = options.get_training_config(arguments)
    dataset = open_dataset(data / "train", training_config.model_config, arguments)
    training_config.check_labels(dataset.sources)
    examples = read_examples(dataset, training_config, arguments)
    model = training_config.train(group_samples_by_label(examples))
    return _test_model(model, f"A model trained on {dataset.directory}", data / "test", arguments)


def _cross_validate_directory(
    directory: Path, arguments: argparse.Namespace
) -> tuple[str, Evaluation]:
    training_config = options.get_training_config(arguments)
    dataset = open_dataset(directory, training_config.model_config, arguments)
    training_config.check_labels(dataset.sources.keys() - {NONE})
    examples = read_examples(dataset, training_config, arguments)
    folds = assign_folds(examples, arguments.folds)
    taught = [label for label in dataset.sources if label not in RESERVED]
    untested = sorted({e.label for e, fold in zip(examples, folds, strict=True) if fold is None})
    if len(untested) == len(taught):
        raise GestureError(
            "cross-validation needs two recordings of a gesture, since the frames of one are too "
            "similar to test each other; record again, or test a model on these with --model"
        )
    options.print_warnings(
        format_listing("Not tested, as there is only one recording; record it again", untested)
    )
    results = cross_validate(examples, folds, training_config.train, _get_predictor(arguments))
    method = f"Cross-validation of {directory} in {len(set(folds) - {None})} folds"
    gestures = dict.fromkeys([*taught, *training_config.inherited_labels])
    return f"{method}, keeping each recording together", Evaluation(results, gestures)
