"""The recipe that trains the bundled hand networks; see docs/networks.md."""
