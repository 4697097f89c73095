"""Harnesses and generated inputs that the tests share."""
