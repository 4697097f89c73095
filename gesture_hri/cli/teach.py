"""gesture-hri teach: record gestures from a camera, train, and save the profile."""

import argparse
import math
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from gesture_hri.cli import options
from gesture_hri.cli.profile import RESTART_ADVICE
from gesture_hri.cli.teach_camera import TeachingCamera
from gesture_hri.cli.teach_draft import open_draft, restore_recordings, stash_recordings
from gesture_hri.cli.train import describe_training
from gesture_hri.errors import GestureError
from gesture_hri.parameters.mapper import DEFAULT_GESTURES
from gesture_hri.profile.commands import extract_commands
from gesture_hri.profile.draft import ProfileDraft
from gesture_hri.profile.meanings import MEANINGS, describe_commands, list_meanings
from gesture_hri.profile.store import BUNDLED_BASE
from gesture_hri.startup.config import RECOGNIZER
from gesture_hri.training.kinds import GestureKind, get_label_kinds
from gesture_hri.training.lesson import DEFAULT_LIMITS, TakeLimits, TrainingResult
from gesture_hri.training.model_file import save_model
from gesture_hri.training.parameter_file import format_parameter_file
from gesture_hri.training.recorder import Progress, RecordingPhase, SampleRecorder
from gesture_hri.training.recordings import validate_label_name
from gesture_hri.training.training_config import TrainingConfig

if TYPE_CHECKING:
    from gesture_hri.nodes.support.robot_discovery import RobotDiscovery

_PROGRESS_BAR_WIDTH = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "labels", nargs="*", metavar="LABEL", help="the gestures to record (default: ask)"
    )
    parser.add_argument("--command", choices=MEANINGS, help="what the one LABEL does")
    parser.add_argument("--camera", metavar="SRC", help="a device, file or URL in place of a topic")
    parser.add_argument(
        "--recordings",
        type=options.parse_user_path,
        metavar="DIR",
        help="the profile directory (default: the running recognizer's, or else the namespace's)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=options.parse_user_path,
        metavar="MODEL",
        help="write this model file, and leave the profile's model and commands as they are",
    )
    options.add_overwrite_option(parser)
    parser.add_argument("--load", action="store_true", help="switch the running recognizer to it")
    parser.add_argument(
        "--resume", action="store_true", help="train on the recordings of an interrupted run"
    )
    parser.add_argument("--namespace", help="the one robot to teach (default: hold every robot)")
    parser.add_argument(
        "--no-robot",
        action="store_true",
        help="do without ROS, when no robot can be watching (needs --camera)",
    )
    group = parser.add_argument_group("recording")
    for kind, flag, description in (
        (GestureKind.ARMS, "--people", "a new LABEL is an arm pose"),
        (GestureKind.MOVEMENTS, "--movements", "LABEL is a movement"),
    ):
        group.add_argument(flag, dest="kind", action="store_const", const=kind, help=description)
    parser.set_defaults(kind=GestureKind.HAND)
    for flag, name, bounds, description in (
        ("--countdown", "countdown", (0.0, 60.0), "seconds to get ready"),
        ("--seconds", "duration", (0.5, 600.0), "how long to show a gesture"),
        ("--pictures", "max_samples", (1, 1000), "the most samples to keep of it"),
    ):
        group.add_argument(
            flag,
            dest=name,
            type=options.make_range_parser(*bounds),
            metavar="N",
            help=f"{description} (for a hand: {getattr(DEFAULT_LIMITS[GestureKind.HAND], name):g})",
        )
    options.add_training_options(parser, f"the profile's, at first {BUNDLED_BASE}")
    options.add_camera_options(parser)


def run(arguments: argparse.Namespace) -> int:
    labels = _validate_arguments(arguments)
    has_source = arguments.camera or arguments.image_topic
    is_recording = bool(labels or has_source or not (arguments.remove or arguments.resume))
    with ExitStack() as stack:
        robots = stack.enter_context(_connect_robots(arguments, is_recording))
        camera = stack.enter_context(closing(TeachingCamera(arguments, robots)))
        running = robots.get_running_model() if robots else None
        draft = stack.enter_context(open_draft(arguments, camera.detector_options, running))
        if robots and running and (mapping := robots.find_recognizer_client().mapping):
            draft.protect_mapping(mapping)
        if arguments.command and (lock := draft.describe_command_lock(labels[0])):
            raise GestureError(f"--command cannot map {labels[0]!r}. {lock}")
        for label in arguments.remove:
            draft.remove_gesture(label)
        kinds = [draft.lesson.resolve_kind(label, arguments.kind) for label in labels]
        TrainingConfig(draft.lesson.model_config).check_labels(labels)
        if arguments.command and arguments.command not in list_meanings(kinds[0]):
            raise GestureError(
                f"a movement cannot drive; choose from {', '.join(list_meanings(kinds[0]))}"
            )
        limits = options.get_specified_options(arguments, TakeLimits._fields)
        stash = restore_recordings(draft) if arguments.resume else None
        try:
            for label in (labels or _prompt_labels(draft, arguments.kind)) if is_recording else ():
                recorder = draft.lesson.record(label, arguments.kind, **limits)
                if robots and (namespaces := robots.wait_until_still()):
                    options.print_warnings([f"Holding the robot in {', '.join(namespaces)} still"])
                _record_take(recorder, camera)
                if labels and not recorder.paths:
                    raise GestureError(f"no sample of {label} was recorded; nothing was saved")
            _train_and_save(draft, arguments, labels)
        except (KeyboardInterrupt, GestureError):
            if count := len(draft.list_new_recordings()):
                advice = "to train on them, run teach --resume"
                message = f"The new images ({count}) are in {stash_recordings(draft)}; {advice}"
                options.print_warnings(["", message])
                _delete_stash(stash)
            raise
        _delete_stash(stash)
        if robots and arguments.load:
            _load_model(robots, draft, arguments.output)
        elif not arguments.output:
            options.print_warnings([RESTART_ADVICE])
    return 0


def _validate_arguments(arguments: argparse.Namespace) -> list[str]:
    """Return the labels to record."""
    if arguments.camera and arguments.image_topic:
        raise GestureError("give either --camera or --image-topic, not both")
    if arguments.command and (arguments.output or len(arguments.labels) != 1):
        raise GestureError("--command needs exactly one LABEL, and no --output")
    if arguments.output:
        options.check_output(arguments.output, arguments.overwrite)
    return [validate_label_name(name) for name in arguments.labels]


def _connect_robots(
    arguments: argparse.Namespace, is_recording: bool
) -> AbstractContextManager["RobotDiscovery | None"]:
    if not (is_recording or arguments.load):
        return nullcontext()
    has_ros = find_spec("rclpy") is not None
    if has_ros and not arguments.no_robot:
        from gesture_hri.nodes.support.robot_discovery import RobotDiscovery

        options.print_warnings(["Looking for running nodes"])
        return RobotDiscovery(arguments.namespace)
    remedy = "leave out --no-robot" if has_ros else "source your ROS 2 set-up first"
    if arguments.load or not arguments.camera:
        raise GestureError(f"a topic and --load need ROS; {remedy}, or record with --camera 0")
    # Nobody gestures in front of a robot while a file plays.
    if not arguments.no_robot and not Path(arguments.camera).is_file():
        raise GestureError(
            f"without ROS no robot can be held still while you teach; {remedy}, "
            "or add --no-robot if none is running"
        )
    return nullcontext()


def _prompt_labels(draft: ProfileDraft, kind: GestureKind) -> Iterator[str]:
    prompt = "Name of a gesture to record (just Enter to train): "
    while True:
        print(prompt, end="", file=sys.stderr, flush=True)
        if not (name := sys.stdin.readline().strip()):
            return
        try:
            draft.lesson.resolve_kind(name, kind)
        except GestureError as error:
            options.print_warnings([str(error)])
        else:
            yield name


def _record_take(recorder: SampleRecorder, camera: TeachingCamera) -> None:
    options.print_warnings([f"Show {recorder.label} {recorder.sampler.instruction}"])
    camera.discard_frame()
    previous_line, is_terminal = "", sys.stderr.isatty()
    for progress in recorder.record_source(camera):
        if (line := _format_progress(progress)) != previous_line:
            previous_line = line
            end = "" if is_terminal and progress.phase != RecordingPhase.DONE else "\n"
            print(f"\r\x1b[K{line}" if is_terminal else line, end=end, file=sys.stderr, flush=True)


def _format_progress(progress: Progress) -> str:
    if progress.phase == RecordingPhase.COUNTDOWN:
        return f"Recording in {math.ceil(progress.countdown)}  {progress.notice}".rstrip()
    bar = ("#" * int(_PROGRESS_BAR_WIDTH * progress.fraction)).ljust(_PROGRESS_BAR_WIDTH)
    return f"[{bar}] {progress.sample_count:>2} kept  {progress.notice}".rstrip()


def _train_and_save(draft: ProfileDraft, arguments: argparse.Namespace, labels: list[str]) -> None:
    directory = draft.profile.directory
    if not (draft.recorded_labels or arguments.remove or arguments.base or draft.has_saved_model):
        raise GestureError(f"nothing is recorded in {directory}; record a gesture first")
    result = draft.train(progress=True)
    options.print_warnings(result.warnings)
    if arguments.output:
        save_model(result.model, arguments.output, overwrite=arguments.overwrite)
        draft.save_new_recordings()
        commands, selection = {}, {"model": str(arguments.output.absolute())}
        lines = [f"The images are in {directory}", f"Wrote {arguments.output}"]
    else:
        taught = dict.fromkeys(entry.parent.name for entry in draft.list_new_recordings())
        changes = [f"removed {label}" for label in arguments.remove]
        changes += [f"taught {label}" for label in taught]
        mapped = {labels[0]: MEANINGS[arguments.command]} if arguments.command else {}
        revision = draft.save(", ".join(changes) or "retrained", result.model, mapped)
        commands, selection = revision.commands, {"profile": str(directory)}
        lines = [f"Wrote {directory / revision.model}"] if revision.model else []
        lines.append(f"Saved the profile {directory}; `gesture-hri profile undo` reverts it")
        lines += [f"Its commands: {describe_commands(commands)}"] if commands else []
    options.print_lines("", *_describe_result(draft, result), *lines)
    mapped_labels = {*commands, *extract_commands(DEFAULT_GESTURES), *draft.base_labels}
    if unmapped := [
        label
        for label, kind in get_label_kinds(result.model).items()
        if not (label in mapped_labels or draft.describe_command_lock(label))
        if kind != GestureKind.MOVEMENTS
    ]:
        options.print_lines(
            f"Not mapped, so they stop the robot: {', '.join(unmapped)}. Use the console, or put "
            "these lines in a file, set the speeds (m/s, rad/s) and give it as --params-file:",
            "",
            *format_parameter_file(selection, unmapped).splitlines(),
        )


def _describe_result(draft: ProfileDraft, result: TrainingResult) -> Iterator[str]:
    for part in result.parts:
        yield from describe_training(*part)
    yield from map(str, result.confusions)
    if result.confusions:
        yield "Choose a more distinct pose, or --remove one of the two"
    elif result.examples:
        yield "No gesture is easy to confuse with another"
    if (label := draft.roles.engage_label) not in get_label_kinds(result.model):
        yield f"Without {label} nobody can take control: teach it, or set engage_label"


def _load_model(robots: "RobotDiscovery", draft: ProfileDraft, output: Path | None) -> None:
    try:
        client = robots.find_recognizer_client()
        if output:
            client.set_parameters(RECOGNIZER, {"model": str(output.absolute())})
        else:
            client.load_profile(draft.profile.directory)
    except GestureError as error:
        raise GestureError(f"saved, but not loaded: {error}") from error
    options.print_warnings(["The running recognizer has switched to the new model"])


def _delete_stash(directory: Path | None) -> None:
    if directory:
        shutil.rmtree(directory)
