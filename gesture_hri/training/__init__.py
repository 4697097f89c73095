"""Data sets, training, evaluation and the model file."""
