"""Hand to vector: landmarks, HOG, LBP and raw pixels."""
