"""Build the bundled models and networks; not installed."""
