"""Publishers, subscribers and clients that the nodes share."""
