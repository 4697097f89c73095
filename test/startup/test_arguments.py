import argparse

import pytest

from gesture_hri.errors import GestureError
from gesture_hri.startup.arguments import (
    add_parameter_flags,
    reject_misspelled_argument,
    select_inherited_arguments,
)


def parse_flags(line, **options):
    parser = argparse.ArgumentParser(exit_on_error=False)
    add_parameter_flags(parser, "mirror", "rotate", "region", "max_linear", **options)
    return vars(parser.parse_args(line.split()))


def test_flags_have_the_parameters_types_and_no_defaults():
    assert set(parse_flags("").values()) == {None}
    values = parse_flags("--no-mirror --rotate 90 --region 0 0 0.5 1 --max-linear 1e-1")
    assert values == {"mirror": False, "rotate": 90, "region": [0, 0, 0.5, 1], "max_linear": 0.1}


@pytest.mark.parametrize(("line", "expected"), [("--mirror", True), ("--mirror=False", False)])
def test_boolean_flag_accepts_a_value(line, expected):
    assert parse_flags(line, has_boolean_values=True)["mirror"] is expected


@pytest.mark.parametrize("line", ["--rotate 45", "--max-linear 6", "--region 0 0 2 1"])
def test_flag_out_of_range_is_rejected(line):
    with pytest.raises(argparse.ArgumentError, match="must be"):
        parse_flags(line)


@pytest.mark.parametrize("is_standalone", [True, False])
@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("max_liner", "did you mean 'max_linear'"),
        ("max-linear", "did you mean 'max_linear'"),
        ("param_file", "did you mean 'params_file'"),
        ("name_space", "did you mean 'namespace'"),
        ("stop_label", "set stop_label under gesture_mapper in params_file"),
        ("stop_lable", "set stop_label under gesture_mapper in params_file"),
        ("gestures.thumb_down.action", "under gesture_mapper in params_file"),
    ],
)
def test_misspelled_argument_is_rejected(name, message, is_standalone):
    with pytest.raises(GestureError, match=message):
        reject_misspelled_argument(name, is_standalone=is_standalone)


@pytest.mark.parametrize("name", ["max_speed", "max_linear_velocity", "cmd_vel", "use_namespace"])
def test_loose_match_is_rejected_only_when_standalone(name):
    reject_misspelled_argument(name, is_standalone=False)
    with pytest.raises(GestureError, match="did you mean"):
        reject_misspelled_argument(name, is_standalone=True)


@pytest.mark.parametrize("name", ["log_level", "use_rviz", "autostart"])
def test_unrelated_argument_is_accepted(name):
    assert reject_misspelled_argument(name, is_standalone=True) is None


def test_parents_own_arguments_are_not_inherited(tmp_path):
    path = tmp_path / "nav2.yaml"
    path.write_text("amcl: {ros__parameters: {alpha1: 0.2}}")
    configurations = {"model": "standard", "camera": "0", "params_file": str(path)}
    configurations |= {"max_linear": "1.0", "namespace": "r1", "ros_namespace": "/r1"}
    assert select_inherited_arguments(configurations, []) == {}
    assert select_inherited_arguments(configurations, ["camera"]) == {"camera": "0"}


def test_parents_safety_settings_are_inherited(tmp_path):
    path = tmp_path / "robot.yaml"
    path.write_text("gesture_mapper: {ros__parameters: {stop_label: fist}}")
    configurations = {"params_file": str(path), "max_linear": "0.05"}
    configurations |= {"namespace": "r1", "use_sim_time": "true"}
    assert select_inherited_arguments(configurations, []) == configurations


def test_misspelled_safety_setting_passed_to_the_parent_is_rejected():
    assert select_inherited_arguments({"port": "/dev/ttyUSB0"}, ["port"]) == {}
    with pytest.raises(GestureError, match="did you mean 'max_linear'"):
        select_inherited_arguments({"max_liner": "0.05"}, ["max_liner"])
