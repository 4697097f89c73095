"""Frames from files, cameras and bags."""
