"""The rendered hand and the simulated robot."""
