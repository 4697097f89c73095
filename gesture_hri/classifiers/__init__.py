"""Vector to label: the two published classifiers and rejection."""
