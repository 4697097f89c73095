"""The entry point of gesture-hri."""

import argparse
import importlib
import os
import re
import sys
import warnings
from collections.abc import Sequence

from gesture_hri import __version__
from gesture_hri.errors import GestureError
from gesture_hri.parameters.spec import make_unknown_name_error
from gesture_hri.threads import limit_thread_pools

COMMANDS = {
    "demo": "drive a simulated robot from a rendered hand, or from a camera",
    "run": "start the three nodes without ros2 launch",
    "predict": "label images, directories, videos, bags or a live camera",
    "train": "make a model from a directory per label",
    "evaluate": "measure a model's recall and false accepts",
    "teach": "record gestures from a camera and train",
    "profile": "show, undo, export or import the saved gestures and their commands",
    "info": "show a model's labels, front end, format and license terms",
    "fetch-networks": "download the networks for people ahead of time",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    limit_thread_pools()
    # FFmpeg would log every failed connection, with the URL's password.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    warnings.filterwarnings("ignore", module=r"PIL\.")  # Irregular EXIF data, large photos.
    try:
        return _run_command(list(sys.argv[1:] if argv is None else argv))
    except (GestureError, OSError) as error:
        print(f"gesture-hri: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _run_command(command_line: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="gesture-hri", description="Drive a mobile robot with hand gestures."
    )
    parser.add_argument("--version", action="version", version=f"gesture-hri {__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that those without ROS never load it.
        if command_line[:1] == [name]:
            module = importlib.import_module(f"gesture_hri.cli.{name.replace('-', '_')}")
            module.add_arguments(command)
    arguments, unknown = parser.parse_known_args(command_line or ["--help"])
    if unknown:
        command = commands.choices[command_line[0]]
        flags = re.findall(r"--[\w-]+", command.format_usage())
        command.error(str(make_unknown_name_error("argument", unknown[0].partition("=")[0], flags)))
    return int(module.run(arguments))
