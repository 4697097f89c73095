"""Trains the hand networks, from images to TFLite files. Run it again to resume."""

import argparse
import logging
from pathlib import Path

from tools.networks.pipeline import Pipeline, configure_logging
from tools.networks.shards import pack_shards

# The fraction of the training time for each round.
ROUND_FRACTIONS = (0.25, 0.75)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m tools.networks", description=__doc__)
    for flag, description in (
        ("--data", "directory with hagrid-frames, hagrid-crops, lab, bodies and hgm4"),
        ("--teachers", "the mediapipe 0.10.21 wheel"),
        ("--work", "directory for shards, labels and checkpoints"),
        ("--output", "directory for the .tflite files"),
    ):
        parser.add_argument(flag, type=Path, required=True, help=description)
    parser.add_argument(
        "--extra", type=Path, nargs="*", default=[], help="directories of further HaGRID frames"
    )
    parser.add_argument(
        "--minutes", type=float, default=75, help="training time in total (default: %(default)s)"
    )
    parser.add_argument("--int8", action="store_true", help="quantize the activations too")
    arguments = parser.parse_args()
    if not arguments.minutes > 0:
        parser.error(f"--minutes must be positive; got {arguments.minutes}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    configure_logging()
    pipeline = Pipeline(arguments.teachers, arguments.work)
    for path in pack_shards(arguments.data, arguments.extra, pipeline.shard_directory):
        logging.info("packed %s", path)
    for round_index, fraction in enumerate(ROUND_FRACTIONS):
        pipeline.label_shards(round_index)
        pipeline.train_tasks(round_index, 60 * arguments.minutes * fraction)
    pipeline.export_networks(arguments.output, arguments.int8)


if __name__ == "__main__":
    main()
