"""gesture-hri demo: the three nodes drive a simulated robot."""

import argparse
from importlib.util import find_spec
from pathlib import Path

import cv2

from gesture_hri.cli.demo_terminal import CommandReader, NodeLog
from gesture_hri.cli.options import check_output, parse_user_path, print_lines
from gesture_hri.errors import GestureError
from gesture_hri.profile.store import NO_PROFILE, get_demo_directory
from gesture_hri.simulation import follow_scenario, slalom
from gesture_hri.simulation.animation import Animation
from gesture_hri.simulation.demo import COMMAND_TOPIC, IMAGE_TOPIC, DemoSimulation
from gesture_hri.simulation.follow_scenario import FollowScenario
from gesture_hri.simulation.hand_scenario import HandScenario
from gesture_hri.simulation.progress_logger import ProgressLogger, format_position
from gesture_hri.simulation.robot import Robot
from gesture_hri.startup.arguments import add_parameter_flags
from gesture_hri.startup.config import CONSOLE, MAPPER, PREPROCESSOR, RECOGNIZER, Config
from gesture_hri.startup.isolation import isolate_ros_domain
from gesture_hri.startup.plan import LaunchPlan, make_plan
from gesture_hri.startup.supervisor import Supervisor
from gesture_hri.vision.networks import fetch_networks

DEFAULT_OUTPUT_PATH = Path("gesture_hri_demo.gif")
REQUIRED_OPTIONS = {
    "mirror": "camera",
    "rotate": "camera",
    "port": "console",
    "recordings": "console",
}


class DemoFinished(Exception):
    """Stops the demo's node. The message describes the failure, and is empty on success."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--camera",
        nargs="?",
        const="0",
        metavar="SRC",
        help="use your own hand: a device (default: 0), video file or URL",
    )
    parser.add_argument(
        "--console", action="store_true", help="serve the browser console, and run until Ctrl-C"
    )
    parser.add_argument(
        "--follow", action="store_true", help="follow a rendered person instead of the hand course"
    )
    add_parameter_flags(parser, "mirror", "rotate", "port", "classifier", "model", "params_file")
    parser.add_argument(
        "--recordings",
        type=parse_user_path,
        metavar="DIR",
        help="the demo's profile directory (default: ~/.local/share/gesture_hri/demo)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=parse_user_path,
        metavar="GIF",
        help=f"the animation (default: {DEFAULT_OUTPUT_PATH}, or none with --console)",
    )
    parser.add_argument("--verbose", action="store_true", help="show the nodes' own logs")


def run(arguments: argparse.Namespace) -> int:
    plan = _make_demo_plan(arguments)
    output_path = _prepare_output_path(arguments)
    if not find_spec("rclpy"):
        raise GestureError(
            "the demo needs ROS 2: source your installation or, if you have none, run scripts/demo "
            'or `pip install ".[standalone]"` in the checkout'
        )
    if arguments.follow and not plan.parameters[PREPROCESSOR]["networks_dir"]:
        fetch_networks()  # In this process, so that the download's progress is visible.
    cv2.setNumThreads(1)
    robot = Robot()
    scenario: HandScenario | FollowScenario | None = None
    if arguments.follow:
        scenario = FollowScenario(robot)
    elif not arguments.camera:
        scenario = HandScenario(robot, is_looping=arguments.console)
    animation = Animation(has_cones=isinstance(scenario, HandScenario)) if output_path else None
    simulation = DemoSimulation(robot, scenario, animation, ProgressLogger(print_lines))

    domain_id = isolate_ros_domain()
    print_lines(f"Starting the nodes, on this machine only and with ROS_DOMAIN_ID={domain_id}")
    if (profile := plan.parameters[RECOGNIZER]["profile"]) != NO_PROFILE:
        print_lines(f"Profile: {profile}")
    failure = _run_demo(simulation, plan, arguments)
    if output_path and animation and animation.frames:
        animation.save_gif(output_path)
        print_lines(f"Wrote {output_path}")
    if failure:
        raise GestureError(f"the demo failed: {failure}")
    if scenario is None or arguments.console:
        print_lines(f"The robot ended at {format_position(robot)}")
    elif not scenario.is_finished:
        raise KeyboardInterrupt
    elif arguments.follow:
        print_lines(f"The robot followed only the operator, to {format_position(robot)}")
    else:
        print_lines(
            f"The robot drove the course and its {len(slalom.CONES_X)} cones "
            f"in {simulation.elapsed_s:.0f} s"
        )
    return 0


def _prepare_output_path(arguments: argparse.Namespace) -> Path | None:
    path = arguments.output or (None if arguments.console else DEFAULT_OUTPUT_PATH)
    if path:
        if path.suffix.lower() != ".gif" or path.is_dir():
            raise GestureError(f"--output must be a GIF file; got {path}")
        check_output(path, overwrite=True)
        path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _make_demo_plan(arguments: argparse.Namespace) -> LaunchPlan:
    for option, required_option in REQUIRED_OPTIONS.items():
        if getattr(arguments, option) and not getattr(arguments, required_option):
            raise GestureError(f"--{option} requires --{required_option}")
    if arguments.follow and (arguments.camera or arguments.console):
        raise GestureError("--follow cannot be combined with --camera or --console")
    names = ("camera", "rotate", "console", "classifier", "model", "params_file")
    launch = {name: getattr(arguments, name) for name in names}
    # These override a parameter file that was written for a real robot and camera.
    launch |= {"cmd_vel_topic": COMMAND_TOPIC, "stamped": "false", "use_sim_time": False}
    launch |= {"steering": True, "mirror": arguments.mirror or None}
    if not arguments.camera:
        launch |= {"image_topic": IMAGE_TOPIC, "mirror": False, "rotate": 0}
    # The scripted course needs the default commands.
    is_interactive = arguments.console or arguments.camera
    profile = arguments.recordings or get_demo_directory()
    launch["profile"] = str(profile) if is_interactive else NO_PROFILE
    # Without its own `recordings`, the console saves into the recognizer's profile.
    console = {"recordings": ""} | ({} if arguments.port is None else {"port": arguments.port})
    parameters: Config = {CONSOLE: console, MAPPER: {"disabled_file": ""}}
    if arguments.follow:
        launch |= {"people": True, "max_linear": follow_scenario.MAX_ROBOT_SPEED}
        parameters[MAPPER][f"gestures.{follow_scenario.FOLLOW_LABEL}.action"] = "follow"
        parameters[RECOGNIZER] = {"field_of_view": follow_scenario.FIELD_OF_VIEW}
    return make_plan(launch, parameters)


def _run_demo(simulation: DemoSimulation, plan: LaunchPlan, arguments: argparse.Namespace) -> str:
    """Run until the simulation ends or a signal arrives. Return the failure message, or ""."""
    from gesture_hri.nodes.demo import DemoNode
    from gesture_hri.nodes.support.runner import run_node

    scenario = simulation.scenario
    command_reader = None
    if isinstance(scenario, HandScenario) and arguments.console:
        command_reader = CommandReader(scenario)
    with NodeLog(arguments.verbose) as log, Supervisor(plan, output=log.file) as supervisor:

        def poll_demo() -> None:
            log.forward_lines()
            if command_reader:
                command_reader.poll_input()
            try:
                restarted_nodes = supervisor.poll()
            except GestureError as error:
                raise DemoFinished(str(error)) from error
            for node in restarted_nodes:
                print_lines(f"Restarted {node}")
            if simulation.failure or simulation.is_finished:
                raise DemoFinished(simulation.failure)

        try:
            status = run_node(lambda: DemoNode(simulation, poll_demo))
        except DemoFinished as finished:
            if failure := str(finished):
                log.print_tail()
            return failure
        return f"gesture_demo exited with status {status}" if status else ""
