"""gesture-hri train: a model from one directory per label."""

import argparse
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from gesture_hri.cli import options
from gesture_hri.control.label_check import ModelLabels, get_model_mismatch
from gesture_hri.errors import GestureError
from gesture_hri.labels import UNKNOWN
from gesture_hri.parameters.mapper import DEFAULT_GESTURES, MapperParameters
from gesture_hri.recognition.model import Model
from gesture_hri.recognition.model_config import ModelConfig
from gesture_hri.training.dataset import DataSet, Example, group_samples_by_label
from gesture_hri.training.model_file import save_model
from gesture_hri.training.movement_dataset import MovementDataSet
from gesture_hri.training.training_config import TrainingConfig
from gesture_hri.vision.detector import Detector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        nargs="?",
        type=options.parse_user_path,
        metavar="DATA",
        help=f"{options.DATA_HELP}; optional with --remove",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=options.parse_user_path,
        metavar="MODEL",
        help="the model file to write",
    )
    options.add_overwrite_option(parser)
    options.add_training_options(parser, options.NO_BASE)
    options.add_part_options(parser)
    options.add_input_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.data is None and not arguments.remove:
        raise GestureError("name a DATA directory to train on, or a gesture to --remove")
    training_config = options.get_training_config(arguments)
    options.check_output(arguments.output, arguments.overwrite)
    samples = {}
    if arguments.data is not None:
        dataset = open_dataset(arguments.data, training_config.model_config, arguments)
        training_config.check_labels(dataset.sources)
        samples = group_samples_by_label(read_examples(dataset, training_config, arguments))
    model = trained = training_config.train(samples)
    if part := trained.model_config.feature_entry.part:
        base_name = None if arguments.base == options.NO_BASE else arguments.base
        model = options.open_model(base_name, arguments.classifier).replace_part(part, trained)
    save_model(model, arguments.output, overwrite=arguments.overwrite)
    counts = {label: len(each) for label, each in samples.items()}
    options.print_lines(
        *describe_training(trained, training_config, counts), f"Wrote {arguments.output}"
    )
    defaults = MapperParameters.from_parameters(DEFAULT_GESTURES)
    if mismatch := get_model_mismatch(defaults, ModelLabels(model.labels)):
        options.print_warnings([f"With the default parameters it cannot drive: {mismatch}"])
    return 0


def open_dataset(
    directory: Path, model_config: ModelConfig, arguments: argparse.Namespace
) -> DataSet:
    """Return the data set in `directory`, as the input options describe it."""
    if arguments.part_features == options.MOVEMENT_FEATURES:
        return MovementDataSet(directory, model_config.frontend, sequence=arguments.sequence)
    people = arguments.part_features == options.ARM_FEATURES
    return DataSet(directory, model_config.frontend, sequence=arguments.sequence, people=people)


def detect_examples(
    dataset: DataSet, model_config: ModelConfig, arguments: argparse.Namespace
) -> list[Example]:
    """Return the data set's examples, and print what was left out."""
    people = arguments.part_features == options.ARM_FEATURES
    make_detector = partial(
        Detector,
        model_config.frontend,
        crops=model_config.needs_crops,
        people=people,
        hands=not people,
        **options.get_detector_options(arguments),
    )
    examples = dataset.find_examples(
        make_detector, options.get_read_options(arguments), progress=True
    )
    options.print_warnings(dataset.warnings)
    return examples


def read_examples(
    dataset: DataSet, training_config: TrainingConfig, arguments: argparse.Namespace
) -> list[Example]:
    """Like `detect_examples`, but raise GestureError if a label has nothing to train on."""
    if dataset.sources or not training_config.remove:
        dataset.check_not_empty()
    examples = detect_examples(dataset, training_config.model_config, arguments)
    dataset.check_samples(group_samples_by_label(examples))
    return examples


def describe_training(
    model: Model, training_config: TrainingConfig, counts: Mapping[str, int]
) -> Iterator[str]:
    """Yield lines that give each trained label's number of examples and its role."""
    width = max(map(len, counts), default=0)
    for label, count in counts.items():
        if label == UNKNOWN:
            role = "of poses to reject (a reserved name; rename the directory if it is a gesture)"
        else:
            role = "(adapted)" if label in training_config.inherited_labels else "(new)"
        yield f"{label:<{width}}  {count:>5} {'example' if count == 1 else 'examples'} {role}"
    for label in training_config.inherited_labels:
        if label not in model.labels:
            yield f"{label} is replaced by a new gesture with the same pose"
    yield f"The model knows {', '.join(model.labels)}"
