"""Training data and training of the bundled hand models."""
