from contextlib import closing

import pytest
import yaml

from gesture_hri.errors import GestureError
from gesture_hri.parameters.mapper import MapperParameters
from gesture_hri.startup.config import MAPPER, PREPROCESSOR, RECOGNIZER, read_config
from gesture_hri.startup.plan import TemporaryParameterFiles, make_plan

VALID_FILE = """\
gesture_mapper:
  ros__parameters:
    max_angular: 2.0
    gears: [1.0, 0.5]
    gestures:
      fist: {linear: {y: 0.01}}
"""


@pytest.fixture
def load_parameters(tmp_path):
    def load(content, **arguments):
        path = tmp_path / "my föbot.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return make_plan({"params_file": path, **arguments}).parameters

    return load


def format_section(lines):
    return f"gesture_mapper: {{ros__parameters: {{{lines}}}}}"


@pytest.mark.parametrize(
    "content",
    [
        VALID_FILE.replace("2.0", "2").replace("1.0", "1"),
        VALID_FILE.replace("0.01", "1e-2"),
        VALID_FILE.replace("\n", "\r\n"),
        VALID_FILE.encode("utf-8-sig"),
        VALID_FILE.encode("utf-16"),
        VALID_FILE.replace("{linear: {y: 0.01}}", "{linear.y: 0.01}"),
        *(
            VALID_FILE.replace("gesture_mapper", name)
            for name in ("/**", "/**/gesture_mapper", "/*")
        ),
        VALID_FILE + "gesture_logger: {ros__parameters: {alpha1: 0.2}}",
        VALID_FILE + "mapper: {ros__parameters: {resolution: 0.05, use_sim_time: true}}",
        VALID_FILE + "teleop: {ros__parameters: {max_linear: 1.0, scale: }}",
        VALID_FILE + "amcl: {ros__parameters: {}}",
        VALID_FILE + "/**: {ros__parameters: {mode: fast, base_frame_id: a, camera_name: b}}",
        VALID_FILE.replace("[1.0", "!!python/tuple [1.0"),
    ],
)
def test_equivalent_file_formats_parse_identically(load_parameters, content):
    assert repr(load_parameters(content)) == repr(load_parameters(VALID_FILE))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (format_section("max_liner: 0.1"), "did you mean 'max_linear'"),
        (format_section("max_linear: .nan"), "max_linear must be a number from 0 to 5, not nan"),
        (format_section("max_linear: -1"), "from 0 to 5"),
        (format_section("max_linear: '0,1'"), "from 0 to 5"),
        (format_section("max_linear: true"), "from 0 to 5"),
        (format_section("max_linear: "), "has no value"),
        (format_section("max_linear: 0.1, max_linear: 0.2"), "repeats 'max_linear'"),
        (format_section("use_sim_time: maybe"), "true or false"),
        (format_section("gears: []"), "a list of numbers"),
        (format_section("mirror: true"), "belongs under gesture_preprocessor"),
        (format_section("gestures.fist.linear.x: .inf"), "gestures.fist.linear.x must be"),
        (format_section("gestures.fist.linaer.x: 0.1"), "did you mean 'linear.x'"),
        (format_section("gestures.fist.action: relase"), "'release'"),
        (
            format_section("gestures.fist: {linear.x: 0.1, service: dock}"),
            "only one of velocity, action and",
        ),
        (format_section("gestures.palm.linear.x: 0.1"), "it is the engage_label"),
        (format_section("gestures.none.linear.x: 0.1"), "always stops"),
        (
            format_section("steering: true, gestures.point.linear.x: 0.1"),
            "it is the steering_label",
        ),
        (format_section("engage_label: unknown"), "must name a gesture"),
        (VALID_FILE.replace("gesture_mapper", "gesture_maper"), "did you mean 'gesture_mapper'"),
        *(
            (VALID_FILE + f"{name}: {{ros__parameters: {{{key}: 0.05}}}}", "mean 'gesture_mapper'")
            for name in ("mapper", "/**/Mapper", "/r1/maper", "mapper_node", "gesture_hri")
            for key in ("max_linear", "max_liner")
        ),
        (VALID_FILE + "recogniser: {ros__parameters: {model: a}}", "mean 'gesture_recognizer'"),
        *(
            (f"/**: {{ros__parameters: {{wheel_radius: 1, {name}: 0}}}}", f"mean '{expected}'")
            for name, expected in [
                ("max_liner", "max_linear"),
                ("maxLinear", "max_linear"),
                ("linear_max", "max_linear"),
                ("stop_lable", "stop_label"),
                ("modle", "model"),
                ("gesture.fist.action", "gestures.fist.action"),
                ("thumb_down.action", "gestures.thumb_down.action"),
            ]
        ),
        (format_section("wheel_radius: 0.1"), "unknown parameter 'wheel_radius'"),
        ("gesture_preprocessor: {ros__parameters: {rotate: 45}}", "one of 0, 90"),
        (format_section("frame_id: 2027-13-45"), "not valid YAML"),
        (VALID_FILE.replace("ros__", "ros_"), "ros__parameters"),
        (VALID_FILE.replace("    max", "\tmax"), "not valid YAML"),
        ("a: &a [1]\nb: *a", "aliases"),
        (b"\xff\x00\x81", "not valid YAML"),
        ("", "sets no parameter"),
        pytest.param("#" * 10**6, "not a parameter file", id="huge"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(load_parameters, content, message):
    with pytest.raises(GestureError, match=message):
        load_parameters(content)


def test_override_replaces_a_whole_gesture(load_parameters):
    lines = "gestures: {thumb_left: {linear.y: 0.1}, thumb_down: {action: stop}, no: {service: a}}"
    table = MapperParameters.from_parameters(
        load_parameters(format_section(lines))[MAPPER]
    ).gestures
    assert table["thumb_left"].velocity == (0, 0.1, 0)
    assert table["thumb_down"].velocity == (0, 0, 0) and table["no"].service == "a"


def test_arguments_override_params_file_which_overrides_robot(load_parameters):
    content = format_section("cmd_vel_topic: a, max_linear: 1.0")
    parameters = load_parameters(content, robot="turtlesim", cmd_vel_topic="b")[MAPPER]
    assert [parameters[key] for key in ("cmd_vel_topic", "max_linear", "max_angular")] == [
        "b",
        1,
        2,
    ]


def test_section_of_another_namespace_is_skipped(load_parameters):
    content = "".join(f"/r{n}/{format_section(f'max_linear: 0.{n}')}\n" for n in (1, 2))
    assert load_parameters(content, namespace="r1")[MAPPER]["max_linear"] == 0.1
    with pytest.raises(GestureError, match="sets no parameter of /r3/"):
        load_parameters(content, namespace="r3")


@pytest.mark.parametrize("robot", ["turtlebot3", "turtlebot4", "turtlesim", "twist_mux"])
def test_robot_config_velocities_are_within_its_limits(robot):
    settings = MapperParameters.from_parameters(make_plan({"robot": robot}).parameters[MAPPER])
    assert all(
        settings.clamp_velocity(c.velocity) == c.velocity for c in settings.gestures.values()
    )


def test_nodes_argument_selects_a_node_group():
    assert set(make_plan({"nodes": "vision"}).parameters) == {PREPROCESSOR, RECOGNIZER}
    assert set(make_plan({"nodes": "mapper"}).parameters) == {MAPPER}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"robot": "turtlebot"}, "did you mean 'turtlebot"),
        ({"rotate": "45"}, "one of 0, 90, 180, 270"),
        ({"max_linear": "0,05"}, "max_linear must be a number from 0 to 5"),
        ({"max_angular": "nan"}, "max_angular must be a number"),
        ({"max_liner": "0.05"}, "did you mean 'max_linear'"),
        ({"steering": "maybe"}, "true or false"),
        ({"namespace": "my robot"}, "namespace"),
        ({"params_file": "missing.yaml"}, "no parameter file"),
        ({"model": "missing.npz"}, "no model file"),
        ({"camera": "0", "image_topic": "/image"}, "not both"),
    ],
)
def test_invalid_argument_is_rejected(arguments, message):
    with pytest.raises(GestureError, match=message):
        make_plan(arguments)


def test_numeric_string_is_quoted_in_the_parameter_file():
    parameter_files = TemporaryParameterFiles(make_plan({"camera": "0"}))
    written = yaml.safe_load(parameter_files.files[PREPROCESSOR].read_text())
    parameter_files.close()
    assert written["/**"]["ros__parameters"]["camera"] == "0"


@pytest.mark.parametrize(("text", "expected"), [("0.05", 0.05), ("1", 1.0), ("0", 0.0), (0, 0.0)])
def test_speed_limit_argument_overrides_the_robot_config(text, expected):
    plan = make_plan({"robot": "turtlebot4", "max_linear": text})
    assert plan.parameters[MAPPER]["max_linear"] == expected


@pytest.mark.parametrize(
    ("namespace", "expected"), [("", "fleet"), ("r1", "fleet/r1"), ("/r1", "r1")]
)
def test_sections_match_the_pushed_namespace(tmp_path, namespace, expected):
    path = tmp_path / "fleet.yaml"
    path.write_text(f"/{expected}/{format_section('max_linear: 0.05')}")
    plan = make_plan({"namespace": namespace, "params_file": path}, parent_namespace="/fleet")
    assert (plan.namespace, plan.parameters[MAPPER]["max_linear"]) == (expected, 0.05)


def test_parent_parameters_override_robot_but_not_arguments(tmp_path):
    path = tmp_path / "nav2.yaml"
    path.write_text("amcl: {ros__parameters: {alpha1: 0.2}}")
    inherited = [str(path), ("max_linear", 0.05), ("max_angular", 0.5), ("wheel_radius", 0.1)]
    plan = make_plan({"robot": "turtlebot4", "max_angular": 0.3}, parent_parameters=inherited)
    parameters = plan.parameters[MAPPER]
    assert (parameters["max_linear"], parameters["max_angular"]) == (0.05, 0.3)
    assert "wheel_radius" not in parameters


@pytest.mark.parametrize("directory_name", [".", "working_directory"])
def test_relative_model_is_found(load_parameters, tmp_path, monkeypatch, directory_name):
    (tmp_path / "working_directory").mkdir()
    monkeypatch.chdir(tmp_path / "working_directory")
    model_path = tmp_path / directory_name / "mine.npz"
    model_path.touch()
    parameters = load_parameters("gesture_recognizer: {ros__parameters: {model: mine.npz}}")
    assert model_path.samefile(parameters[RECOGNIZER]["model"])


def test_dumped_temporary_flag_file_is_not_reused():
    def write_flag_path(plan):
        with closing(TemporaryParameterFiles(plan)) as parameter_files:
            return read_config(parameter_files.files[MAPPER])[MAPPER]["disabled_file"]

    dumped_path = write_flag_path(make_plan({}))
    assert write_flag_path(make_plan({}, {MAPPER: {"disabled_file": dumped_path}})) != dumped_path
    assert write_flag_path(make_plan({}, {MAPPER: {"disabled_file": "/var/off"}})) == "/var/off"


def test_only_unconfigured_gestures_are_marked_as_defaults(load_parameters):
    content = format_section("gestures.thumb_down.action: stop")
    labels = load_parameters(content, robot="turtlesim")[MAPPER]["default_gestures"].split(",")
    assert "thumb_up" in labels
    assert "thumb_down" not in labels
