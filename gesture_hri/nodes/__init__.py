"""The ROS nodes: wiring only."""
