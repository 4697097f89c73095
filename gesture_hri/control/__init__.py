"""Labels and time to velocity: engagement, mapping and limits."""
