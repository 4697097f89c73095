"""From launch arguments and config files to running nodes; imports no ROS."""
