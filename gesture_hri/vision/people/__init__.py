"""People as 33 body keypoints, from neural networks."""
