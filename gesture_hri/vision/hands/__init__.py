"""Hands as 21 landmarks, from neural networks."""
