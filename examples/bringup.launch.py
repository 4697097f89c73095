"""Gesture control as one part of a robot's bring-up.

ros2 launch examples/bringup.launch.py robot_name:=robot1
"""

from launch.actions import DeclareLaunchArgument, GroupAction, IncludeLaunchDescription
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import PushRosNamespace, SetRemap
from launch_ros.substitutions import FindPackageShare

from launch import LaunchDescription


def generate_launch_description():
    gesture_control = IncludeLaunchDescription(
        PathJoinSubstitution([FindPackageShare("gesture_hri"), "launch", "robot.launch.py"]),
        launch_arguments={"image_topic": "camera/image_raw", "max_linear": "0.1"}.items(),
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("robot_name", default_value="robot1"),
            # The group keeps the namespace, the remap and the arguments from later includes.
            GroupAction(
                [
                    PushRosNamespace(LaunchConfiguration("robot_name")),
                    SetRemap("cmd_vel", "base/cmd_vel"),
                    gesture_control,
                ]
            ),
            # Add the base driver, the camera driver and navigation here.
        ]
    )
