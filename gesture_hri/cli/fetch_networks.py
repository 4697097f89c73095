"""gesture-hri fetch-networks: download the pose networks for offline use."""

import argparse

from gesture_hri.vision.networks import DIRECTORY_VARIABLE, fetch_networks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "directory",
        nargs="?",
        metavar="DIR",
        help=f"the output directory (default: ${DIRECTORY_VARIABLE}, or the user's cache)",
    )


def run(arguments: argparse.Namespace) -> int:
    print(f"The networks are in {fetch_networks(arguments.directory)}")
    return 0
