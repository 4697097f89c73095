"""The experiments of the two papers, on this package."""
