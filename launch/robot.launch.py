"""Start the gesture nodes. `--show-args` lists the arguments; an empty one overrides nothing."""

import atexit
import inspect
from functools import partial

from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnProcessStart
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node

from gesture_hri.errors import GestureError
from gesture_hri.startup.arguments import (
    ARGUMENTS,
    reject_misspelled_argument,
    select_inherited_arguments,
)
from gesture_hri.startup.config import CONSOLE, MAPPER
from gesture_hri.startup.plan import TemporaryParameterFiles, make_plan
from gesture_hri.startup.processes import SUPERVISED_VARIABLE, RestartPolicy
from launch import LaunchDescription

LOGGER = get_logger("gesture_hri")
RESPAWN_DELAY_S = 0.2
# The launch configurations that launch itself reads.
LAUNCH_OPTIONS = {
    "launch-prefix",
    "launch-prefix-filter",
    "emulate_tty",
    "sigterm_timeout",
    "sigkill_timeout",
}


def find_includes():
    """Return the include actions that led to this file, innermost first.

    launch merges an include's arguments into the global launch configurations and keeps no record
    of them. It visits actions recursively, so the includes are on the call stack.
    """
    entities = (frame.frame.f_locals.get("entity") for frame in inspect.stack(0))
    return list(dict.fromkeys(e for e in entities if isinstance(e, IncludeLaunchDescription)))


def get_argument_names(include, context):
    names = (normalize_to_list_of_substitutions(name) for name, _ in include.launch_arguments)
    return [perform_substitutions(context, name) for name in names]


def find_foreign_declarations(entity):
    """Yield the names of the arguments that other launch files declare below `entity`."""
    if isinstance(entity, DeclareLaunchArgument):
        spec = ARGUMENTS.get(entity.name)
        if spec is None or spec.description != entity.description:
            yield entity.name
    for child in entity.describe_sub_entities():
        yield from find_foreign_declarations(child)


def select_arguments(context, includes, is_standalone):
    """Return the launch configurations that are meant for this file."""
    configurations = context.launch_configurations
    if not (includes and includes[0].launch_description_source.location == __file__):
        return {name: configurations[name] for name in ARGUMENTS}  # composed without an include
    explicit_names = get_argument_names(includes[0], context)
    forwarded_names = {name for each in includes[1:] for name in get_argument_names(each, context)}
    forwarded_names -= set(find_foreign_declarations(includes[-1]))
    arguments = select_inherited_arguments(configurations, forwarded_names)
    for name in sorted(set(explicit_names) - LAUNCH_OPTIONS):
        reject_misspelled_argument(name, is_standalone=is_standalone)
        if name in ARGUMENTS:
            arguments[name] = configurations[name]
        elif is_standalone:
            LOGGER.warning(f"{name} is not an argument of gesture_hri; see --show-args")
    for name in ARGUMENTS:
        if configurations[name] and name not in arguments:
            LOGGER.info(
                f"Ignoring the parent's {name}:={configurations[name]}; "
                "to apply it, pass it in the include's launch_arguments"
            )
    return arguments


class NodeGroup:
    """The node actions of one plan, with their restart policy and failsafe."""

    def __init__(self, plan, remappings, is_standalone):
        self._is_standalone = is_standalone
        self._restart_policy = RestartPolicy()
        if MAPPER in plan.parameters:
            from gesture_hri.nodes.support.failsafe import FailsafeStopPublisher

            self._failsafe = FailsafeStopPublisher(plan, remappings)
            atexit.register(self._failsafe.close)
        parameter_files = TemporaryParameterFiles(plan)
        atexit.register(parameter_files.close)
        self._nodes = {
            name: Node(
                package="gesture_hri",
                executable=name,
                namespace=f"/{plan.namespace}" if plan.namespace else None,
                parameters=[path],
                additional_env={SUPERVISED_VARIABLE: "1"},
                output="screen",
                respawn=True,
                respawn_delay=RESPAWN_DELAY_S,
                on_exit=partial(self._on_exit, name),
            )
            for name, path in parameter_files.files.items()
        }

    def get_actions(self):
        handlers = (
            OnProcessStart(target_action=node, on_start=partial(self._on_start, name))
            for name, node in self._nodes.items()
        )
        return [*map(RegisterEventHandler, handlers), *self._nodes.values()]

    def _on_start(self, name, event, _context):
        self._restart_policy.record_start(name)
        if name == MAPPER:
            self._failsafe.watch_process(event.pid)

    def _on_exit(self, name, event, context):
        try:
            if not context.is_shutdown:
                self._restart_policy.record_exit(name, event.returncode)
        except GestureError as error:
            if name == CONSOLE:
                LOGGER.error(f"{error}. The other nodes keep running")
                nodes = [self._nodes[name]]
            else:
                report_error(error, self._is_standalone)
                nodes = list(self._nodes.values())
            # This also cancels a pending respawn.
            return EmitEvent(event=ShutdownProcess(process_matcher=nodes.__contains__))
        return None


def report_error(error, is_standalone):
    """Raise `error`, which shuts down the whole launch, only if that launch is ours alone."""
    if is_standalone:
        raise error
    LOGGER.error(f"{error}. Gesture control is off; the rest of the launch keeps running")


def start_nodes(context):
    includes = find_includes()
    # `ros2 launch` runs a description that consists of one include of the file that it is given.
    root = getattr(context.locals.event, "launch_description", None)
    is_standalone = root is not None and root.entities == includes[:1]
    configurations = context.launch_configurations
    try:
        arguments = select_arguments(context, includes, is_standalone)
        # The plan applies these itself. The enclosing GroupAction restores them for the parent.
        plan = make_plan(
            arguments,
            parent_namespace=configurations.pop("ros_namespace", ""),
            parent_parameters=configurations.pop("global_params", ()),
        )
        return NodeGroup(plan, configurations.get("ros_remaps", ()), is_standalone).get_actions()
    except Exception as error:  # any exception from here would shut down the parent
        report_error(error, is_standalone)
        return []


def generate_launch_description():
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=spec.description)
        for name, spec in ARGUMENTS.items()
    ]
    # The group keeps the empty defaults out of the launch files that a parent includes later.
    return LaunchDescription([GroupAction([*arguments, OpaqueFunction(function=start_nodes)])])
