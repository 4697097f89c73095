"""Identity and motion of hands and people over a stream. Nothing here runs a network."""
