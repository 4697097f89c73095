"""The commands of gesture-hri, one per module."""
