"""Detections to labels, the operator and events; imports no ROS and no trainer."""
