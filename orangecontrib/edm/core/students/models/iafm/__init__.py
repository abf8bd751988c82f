"""iAFM: AFM as a mixed model, with a learning rate for each student."""
