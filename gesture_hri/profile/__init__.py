"""A user's gestures, their recordings and their commands, stored as one unit."""
