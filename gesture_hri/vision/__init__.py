"""Frame to hands: networks, search, tracking and silhouettes."""
